"""Finds the copies that are probably wrong, because they disagree with their twins."""
