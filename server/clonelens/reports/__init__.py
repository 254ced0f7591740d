"""Renders results, one module per format."""
