"""Measures the engine against labelled or injected clones."""
