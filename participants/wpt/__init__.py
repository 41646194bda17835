"""The weather task's columns, and how other labs' tables of it are imported."""
