"""Builds the `general` model: python -m tools.general"""
