"""Who is in a study: participants.csv, allocation to conditions, and exclusions."""
