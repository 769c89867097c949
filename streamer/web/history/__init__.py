"""The history page, and the JSON API that it uses."""
