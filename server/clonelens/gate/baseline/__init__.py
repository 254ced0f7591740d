"""Baselines: a past that is kept in a file."""
