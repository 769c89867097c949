"""Says what is in a video or a stream, and when."""
