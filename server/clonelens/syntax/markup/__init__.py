"""Reads HTML and the templates that make it."""
