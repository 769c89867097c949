"""Rebuilds and measures the `actions` model. models/actions.md is its card."""
