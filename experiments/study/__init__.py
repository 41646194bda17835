"""A study folder: making it, loading it, and seeing who has done what."""
