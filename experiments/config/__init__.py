"""What study.toml and rig.toml may hold, and how they are read."""
