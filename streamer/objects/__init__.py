"""Object tracking: tracks from timed pictures, and what they do about zones and lines."""
