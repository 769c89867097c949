"""The live page and its server, which need the `web` extra."""
