"""Statistical tests and the groups that they compare. Nothing here knows a task or a figure."""
