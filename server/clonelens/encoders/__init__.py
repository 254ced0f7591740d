"""Turns functions into vectors."""
