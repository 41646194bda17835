"""Figures. Each function takes an analysis's results, and returns a matplotlib Figure."""
