"""Sources: files, or Python, to named fields."""
