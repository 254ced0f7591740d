"""Which files belong to a workspace, and what they hold right now."""
