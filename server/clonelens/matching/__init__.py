"""Alignment, scores, fusion and families. Nothing here does I/O."""
