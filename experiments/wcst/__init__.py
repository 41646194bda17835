"""The card-sorting task: its rules, its screens and its simulated players."""
