"""Brings a library up to date with files, and with event logs."""
