"""Watching cameras: what users call them, their settings file, and running several at once."""
