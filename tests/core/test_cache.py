import random
import sqlite3
from contextlib import closing

import pytest

from clonelens.cli.main import main
from clonelens.core import cache as cache_module
from clonelens.core.cache import Cache
from tests.support import SETTLE, SETTLE_EDITED, SHORTEST_PATH, write

VALUES = {key: random.Random(key).randbytes(key * 37 % 9000) for key in range(1, 200)}


def damage(file, seed):
    chance = random.Random(seed)
    content = bytearray(file.read_bytes())
    start = chance.choice([0, 16, 100, 16384, 32768, *[chance.randrange(len(content))] * 4])
    size = min(chance.choice([1, 8, 4096, 100_000]), len(content) - start)
    if seed % 3 == 0:
        del content[start:]
    else:
        content[start : start + size] = bytes(size) if seed % 3 == 1 else chance.randbytes(size)
    file.write_bytes(content)


@pytest.mark.parametrize("seed", range(60))
def test_damage_gives_misses_but_never_a_wrong_value(tmp_path, seed):
    with closing(Cache(tmp_path)) as cache:
        cache.put(1, VALUES)
    damage(cache.path, seed)
    with closing(Cache(tmp_path)) as cache:
        assert cache.get(1, VALUES).items() <= VALUES.items()
        for _ in range(2):  # The first write may be what meets the damage.
            cache.put(1, VALUES)
        assert cache.get(1, VALUES) == VALUES


def test_a_scan_is_the_same_after_any_damage(project, private_cache, capsys):
    write(project, {"a.py": SETTLE + SHORTEST_PATH, "b.py": SETTLE_EDITED})
    reports = set()
    for seed in range(4):
        assert main(["scan", "--profile", "fast", "--format", "json"]) == 0
        reports.add(capsys.readouterr().out)
        damage(Cache(private_cache).path, seed)
    assert len(reports) == 1 and "pay_bills" in reports.pop()


def test_the_oldest_entries_make_room(tmp_path):
    with closing(Cache(tmp_path, max_bytes=1 << 20)) as cache:
        for key in range(400):
            cache.put(0, {key: bytes(20_000)})
        assert list(cache.get(0, [0, 399])) == [399]
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 1.2 * (1 << 20)


def test_a_suspended_writer_is_waited_for_once_and_readers_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "PATIENCE_SECONDS", 0.05)
    with closing(Cache(tmp_path)) as cache:
        cache.put(0, {1: b"old"})
        with closing(sqlite3.connect(cache.path)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            cache.put(0, {2: b"lost"})
            assert cache.get(0, [1, 2]) == {1: b"old"}
            assert cache._connection.execute("PRAGMA busy_timeout").fetchone() == (0,)
        cache.put(0, {2: b"new"})
        assert cache.get(0, [2]) == {2: b"new"}


def test_a_folder_that_cannot_be_made_leaves_a_cache_for_the_run(tmp_path):
    (tmp_path / "file").touch()
    with closing(Cache(tmp_path / "file" / "cache")) as cache:
        cache.put(0, {1: b"value"})
        assert cache.get(0, [1]) == {1: b"value"}
