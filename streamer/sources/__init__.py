"""Files, streams and devices, each as a timeline of seconds."""
