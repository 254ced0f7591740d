"""Plans for merging a family: its shared code, its subgroups, and what stands in the way."""
