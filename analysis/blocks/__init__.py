"""Scoring the card-sorting task's blocks and errors. It needs no model."""
