"""The HTML report, and the parts of it that the live page shares."""
