"""Settings for Python, the command line and the cameras file; URLs and their secrets."""
