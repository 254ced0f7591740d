"""Parses sources in worker processes, through the cache."""
