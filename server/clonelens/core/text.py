"""Bytes to text."""

# UTF-16 and UTF-32 need their byte order marks. Latin-1 takes the five bytes that Windows-1252 lacks.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from bytes with a byte order mark, in UTF-8 or in Windows-1252."""
    from charset_normalizer import from_bytes

    # Given no sample to judge, it takes the first encoding that fits, so odd text in UTF-8 stays UTF-8.
    readings = from_bytes(data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    return str(readings[0]).replace("\r\n", "\n").replace("\r", "\n")
