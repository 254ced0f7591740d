"""The disposable cache: checksummed values in SQLite, shared by every process of a user.

Nothing here can fail a run. A value that cannot be read is a miss, and one that cannot be written is lost.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from xxhash import xxh3_64_intdigest

MAX_BYTES = 2 << 30
PATIENCE_SECONDS = 5.0
_FILE = "cache-1.sqlite"
_KEYS_PER_QUERY = 500
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA journal_size_limit = 67108864;
CREATE TABLE IF NOT EXISTS entries (key INTEGER UNIQUE, checksum INTEGER, value BLOB);
"""


def digest(*parts: bytes | str) -> int:
    """A 63-bit hash, for keys and versions."""
    value = 0
    for part in parts:
        value = xxh3_64_intdigest(part.encode(errors="replace") if isinstance(part, str) else part, value)
    return value >> 1


class Cache:
    """Keys live in sections, one for each kind and version. Past `max_bytes` the oldest entries go."""

    def __init__(self, folder: Path, max_bytes: int = MAX_BYTES) -> None:
        self.path = folder / _FILE
        self._max_bytes = max_bytes
        self._connection: sqlite3.Connection | None = None

    def get(self, section: int, keys: Iterable[int]) -> dict[int, bytes]:
        wanted = [key ^ section for key in keys]
        found = {}
        with self._session() as database:
            for start in range(0, len(wanted), _KEYS_PER_QUERY):
                batch = wanted[start : start + _KEYS_PER_QUERY]
                query = (
                    f"SELECT key, checksum, value FROM entries WHERE key IN ({','.join('?' * len(batch))})"
                )
                for key, checksum, value in database.execute(query, batch):
                    if (
                        isinstance(value, bytes)
                        and isinstance(key, int)
                        and checksum == _checksum(key, value)
                    ):
                        found[key ^ section] = value
        return found

    def put(self, section: int, values: Mapping[int, bytes]) -> None:
        if not values:
            return
        rows = [(key ^ section, _checksum(key ^ section, value), value) for key, value in values.items()]
        with self._session() as database, database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            while _used_bytes(database) > self._max_bytes and _drop_oldest(database):
                pass

    def close(self) -> None:
        if self._connection:
            with suppress(sqlite3.Error):
                self._connection.close()
            self._connection = None

    @contextmanager
    def _session(self) -> Iterator[sqlite3.Connection]:
        if self._connection is None:
            self._connection = self._open()
        try:
            yield self._connection
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if _is_damage(error):
                self._discard()
            elif _is_busy(error):
                # A writer that was suspended holds its lock for good, and is waited for only once.
                self._connection.execute("PRAGMA busy_timeout = 0")

    def _open(self) -> sqlite3.Connection:
        for attempt in range(4):
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                self._connection = sqlite3.connect(
                    self.path, timeout=PATIENCE_SECONDS, check_same_thread=False
                )
                self._connection.executescript(_SCHEMA)
                return self._connection
            except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
                self.close()
                if _is_damage(error):
                    self._discard()
                elif _is_busy(error):
                    time.sleep(0.05 * (attempt + 1))  # Switching to WAL does not wait for other openers.
        scratch = sqlite3.connect("", check_same_thread=False)
        scratch.executescript(_SCHEMA)
        return scratch

    def _discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").unlink()


def _is_damage(error: Exception) -> bool:
    """As opposed to a busy, full or read-only disk, which says nothing about the file."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return not isinstance(error, OSError) and code in damage


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _checksum(key: int, value: bytes) -> int:
    return xxh3_64_intdigest(value, key) >> 1


def _used_bytes(database: sqlite3.Connection) -> int:
    pages, free, size = (
        int(database.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


def _drop_oldest(database: sqlite3.Connection) -> bool:
    tenth = "SELECT min(rowid) + (max(rowid) - min(rowid)) / 10 FROM entries"
    return database.execute(f"DELETE FROM entries WHERE rowid <= ({tenth})").rowcount > 0
