"""Compiling kernels, and sharing many jobs between cores or a cluster."""
