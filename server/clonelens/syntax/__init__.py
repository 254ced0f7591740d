"""Turns source text into functions and their token streams."""
