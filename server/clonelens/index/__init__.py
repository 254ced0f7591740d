"""Stores vectors and cached work, and finds neighbours."""
