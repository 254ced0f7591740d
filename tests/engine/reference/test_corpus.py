"""Fuzzes the reader: whatever an index holds, a search gives a result or one clear error."""

import json
import random
import zlib
from contextlib import suppress

import msgspec
import pytest
from xxhash import xxh3_128_hexdigest

from clonelens.core.errors import CloneLensError
from clonelens.engine.reference.store import graphs, manifest, shards
from tests.engine.reference.corpora import against, build, edited, modules, shard_files
from tests.support import write

_ODD_VALUES = (None, -1, 0, 2**40, "", "..", "../x", "/etc", "a\0", b"", b"\7\0\0\0", [], {}, [[]], True)


@pytest.fixture
def index(project):
    write(project / "library", modules(8))
    write(project / "app", {"a.py": edited(3) + edited(21)})
    build("index", "library")
    return project / "index"


@pytest.fixture
def search(index):
    """Reads every kind of shard, and searches in both ways."""
    with against("app", "index", min_score=0, top_n=2) as (engine, reference):

        def run():
            functions = [member for family in reference.scan().families for member in family.members]
            functions += [pair.b for _, pairs in reference.twins(engine.paths) for pair in pairs]
            return [(function.place, function.source, reference.text(function)) for function in functions]

        yield run


def mutated(content, chance):
    at = chance.randrange(len(content))
    size = chance.choice((1, 1, 4, 64))
    replacement = chance.choice((bytes(size), b"\xff" * size, chance.randbytes(size)))
    return chance.choice((content[:at], *[content[:at] + replacement + content[at + size :]] * 9))


def with_odd_value(value, chance):
    if not isinstance(value, list | dict) or not value or chance.random() < 0.1:
        return chance.choice(_ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    copy[key] = with_odd_value(value[key], chance)
    return copy


def forge_manifest(index, contents):
    text = json.dumps(contents, default=repr)
    checksum = xxh3_128_hexdigest(text.encode())
    (index / manifest.FILE).write_text(f'{{"version": 1, "checksum": "{checksum}", "contents": {text}}}')


def test_any_accident_is_an_error(index, search):
    chance, expected = random.Random(1), search()
    for path in [index / manifest.FILE, *shard_files(index)] * 25:
        content = path.read_bytes()
        if (changed := mutated(content, chance)).strip() != content.strip():
            replace(path, changed)
            with pytest.raises(CloneLensError, match=r"damaged|newer"):
                search()
            replace(path, content)
    assert search() == expected


def replace(path, content):
    path.with_name("draft").write_bytes(content)
    path.with_name("draft").replace(path)


@pytest.mark.parametrize("kind", ["sources", "functions", "graph"])
def test_a_forged_shard_cannot_crash_a_search(index, search, kind, monkeypatch):
    monkeypatch.setattr(graphs, "EXACT_UP_TO", 0)
    monkeypatch.setattr(graphs, "_SURPLUS", 2)
    chance, name = random.Random(2), shard_files(index, kind)[0].name
    data, table = map(bytes, shards.map_shard(str(index), name))
    links = data.find(b"usearch") if kind == "graph" else 0
    refused = 0
    for _ in range(60):
        forged = chance.choice(
            [
                (data[:links] + mutated(data[links:], chance), table),
                (mutated(data, chance), table),
                (data, mutated(table, chance) or b"\0"),
                (data, msgspec.msgpack.encode(with_odd_value(msgspec.msgpack.decode(table), chance))),
            ]
        )
        shards.write_shard(str(index), name, [forged[0]], msgspec.Raw(forged[1]))
        try:
            search()
        except CloneLensError:
            refused += 1
    assert refused


def test_a_forged_function_cannot_crash_a_search(search, monkeypatch):
    chance = random.Random(3)

    def inflate(index, name, record):
        copies = msgspec.msgpack.decode(zlib.decompress(record))
        return msgspec.msgpack.encode(with_odd_value(copies, chance) if chance.random() < 0.1 else copies)

    monkeypatch.setattr("clonelens.engine.reference.store.functions.inflate", inflate)
    for _ in range(150):
        with suppress(CloneLensError):
            assert all(".." not in place[0] for place, *_ in search())


def test_a_forged_manifest_cannot_crash_a_search(index, search):
    chance, expected = random.Random(4), search()
    contents = json.loads((index / manifest.FILE).read_bytes())["contents"]
    for _ in range(100):
        forge_manifest(index, with_odd_value(contents, chance))
        with suppress(CloneLensError):
            search()
    forge_manifest(index, contents)
    assert search() == expected


@pytest.mark.parametrize("name", ["../outside.sources", "/outside.sources", "0" * 32 + ".sources/../../x"])
def test_a_manifest_cannot_name_a_file_outside(index, name):
    contents = json.loads((index / manifest.FILE).read_bytes())["contents"]
    contents["libraries"][0]["packs"][0]["name"] = name
    forge_manifest(index, contents)
    with pytest.raises(CloneLensError, match="damaged"):
        manifest.read_manifest(str(index))


def test_a_link_is_not_followed_out_of_the_index(index, search):
    path = shard_files(index, "sources")[0]
    path.rename("outside")
    try:
        path.symlink_to(index.parent / "outside")
    except OSError:
        pytest.skip("this user may not make links")
    with pytest.raises(CloneLensError, match="not a regular file"):
        search()


def test_a_record_cannot_inflate_without_bound(monkeypatch):
    monkeypatch.setattr(shards, "_MAX_RECORD_BYTES", 1000)
    with pytest.raises(CloneLensError, match="malformed record"):
        shards.inflate("index", "shard", memoryview(zlib.compress(bytes(2000))))
