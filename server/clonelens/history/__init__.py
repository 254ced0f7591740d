"""What code was before: git, snapshots, following a fragment through changes, and drift."""
