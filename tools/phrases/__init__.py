"""Builds the `open` model and its bank of phrases, and measures them and `--find`."""
