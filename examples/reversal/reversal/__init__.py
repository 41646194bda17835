"""Probabilistic reversal learning. The whole task is in task.py."""
