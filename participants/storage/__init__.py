"""Files as people and programs save them: spreadsheets, TOML, and writing that survives a crash."""
