"""Concepts that are named by a phrase, and found by the image-text network."""
