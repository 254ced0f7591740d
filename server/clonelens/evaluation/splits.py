"""The one split into training and test groups, which training and evaluation share."""

from hashlib import sha256


def is_test_group(group: str) -> bool:
    """A fifth of all groups, by name alone, so that adding records never moves one across."""
    return int.from_bytes(sha256(group.encode(errors="replace")).digest()[:8]) % 5 == 0
