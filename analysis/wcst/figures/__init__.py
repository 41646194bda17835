"""The card-sorting task's figures."""
