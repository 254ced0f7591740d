"""Finds candidates, scores pairs, and groups them into families."""
