"""From files or a DataFrame to one checked trial table for each task."""
