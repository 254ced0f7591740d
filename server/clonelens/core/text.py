"""Bytes to text."""

from codecs import BOM_UTF8
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# UTF-16 and UTF-32 need their byte order marks. Latin-1 takes the five bytes that Windows-1252 lacks.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from bytes with a byte order mark, in UTF-8 or in Windows-1252."""
    if (text := _as_utf_8(data)) is None:
        text = str(_reading(data))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def decode_as_unicode(data: bytes) -> str | None:
    """With its own line ends. None where the encoding would be a guess."""
    if (text := _as_utf_8(data)) is not None:
        return text
    reading = _reading(data)
    return str(reading) if reading.encoding.startswith("utf") else None


def encoding_of(data: bytes) -> str:
    """The one that `decode` takes, under a name that keeps a byte order mark as a character."""
    encoding = _reading(data).encoding
    if encoding in ("utf_16", "utf_32"):
        return encoding + ("_le" if data.startswith(b"\xff") else "_be")
    return encoding


def _as_utf_8(data: bytes) -> str | None:
    """Nearly every file is, and this spares it the library."""
    try:
        return data.removeprefix(BOM_UTF8).decode()
    except UnicodeDecodeError:
        return None


def _reading(data: bytes) -> "CharsetMatch":
    from charset_normalizer import from_bytes

    # Given no sample to judge, it takes the first encoding that fits, so odd text in UTF-8 stays UTF-8.
    return from_bytes(data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False)[0]
