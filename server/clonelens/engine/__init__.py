"""Applies changes, answers queries and runs scans, for every front end."""
