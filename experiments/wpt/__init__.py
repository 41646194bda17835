"""The weather prediction task: its rules, its screens and its simulated players."""
