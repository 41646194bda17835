"""What a task gives to the shared parts of the analysis."""
