"""Builds and searches reference indexes, as tasks that run here or on a cluster."""
