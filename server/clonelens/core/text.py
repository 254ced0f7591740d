"""Bytes to text."""


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from bytes with a byte order mark, in UTF-8 or in Windows-1252."""
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # It complains about every empty file.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
