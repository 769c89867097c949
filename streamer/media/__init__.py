"""Sources and their timeline. The only importer of av and pyaudio."""
