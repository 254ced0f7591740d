"""Makes users' text, file names above all, harmless to write out."""

import re

# Controls, line separators and direction overrides.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], spelled_out(text))


def spelled_out(text: str) -> str:
    """The same text, fit for UTF-8: the stray bytes that a file's name may hold become `\\xe9`."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:  # Names on Windows can hold half of any surrogate pair.
        return text.encode(errors="backslashreplace").decode()
