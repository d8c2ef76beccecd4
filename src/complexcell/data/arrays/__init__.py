"""Arrays, in IDX files and in NumPy's."""
