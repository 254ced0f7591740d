"""The edit script between two fragments, and the ways to show it."""
