"""The library: a folder around one SQLite database of what happened, and the search over it."""
