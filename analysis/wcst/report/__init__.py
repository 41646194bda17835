"""The card-sorting task's sections of the report."""
