"""Streams and devices: opening them, staying connected, and keeping up."""
