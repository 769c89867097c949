"""Writes MP4 files: clips of files and of live sources, and copies of a video with something drawn on it."""
