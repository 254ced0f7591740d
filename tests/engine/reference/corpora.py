"""Small corpora, and the helpers that the tests of reference indexes share."""

import random
from contextlib import contextmanager

from clonelens.core.files import shown_path
from clonelens.core.progress import SILENT
from clonelens.engine.engine import Engine
from clonelens.engine.reference.building import build_index, update_index
from clonelens.engine.reference.runner import open_runner
from clonelens.engine.reference.store import shards

_WORDS = ("load", "save", "open", "close", "merge", "split", "check", "parse", "send", "cache", "price")
# A score that `edited(n)` reaches with `invented(n)` only.
CLOSE = 0.9
_STATEMENTS = (
    "{a} = {b}.{call}({c}, {number})",
    "if {a} > {number}:\n        {b}.{call}({c})",
    "for {a} in {b}.{call}():\n        {c} += {a}.{other}",
    "while not {a}.{call}({b}):\n        {c} = {other}({c})",
    "{a}[{number}] = {call}({b}) or {other}({c})",
    "with {call}({a}) as {b}:\n        {b}.{other}({c})",
)


def invented(seed):
    """A function that is no copy of another seed's."""
    chance = random.Random(seed)
    lines = [f"def work_{seed}(source, target):"]
    for _ in range(8):
        a, b, c = chance.sample(_WORDS, 3)
        call, other = ("_".join(chance.sample(_WORDS, 3)) for _ in range(2))
        statement = chance.choice(_STATEMENTS)
        lines.append(
            "    " + statement.format(a=a, b=b, c=c, call=call, other=other, number=chance.randrange(99))
        )
    return "\n".join(lines) + "\n"


def edited(seed):
    return invented(seed) + "    del target\n"


def modules(count, each=5):
    """Files in which function `n` is `invented(n)`."""
    return {
        f"module_{file:03}.py": "\n".join(invented(file * each + number) for number in range(each))
        for file in range(count)
    }


def build(index, *folders, observer=SILENT, scheduler=None, workers=1, **options):
    with open_runner(scheduler, workers) as runner:
        return build_index(str(index), [str(folder) for folder in folders], runner, observer, **options)


def update(index, *folders, observer=SILENT, **options):
    with open_runner(None, 1) as runner:
        return update_index(str(index), [str(folder) for folder in folders], runner, observer, **options)


@contextmanager
def against(workspace, location, scheduler=None, **flags):
    with Engine([workspace], {"profile": "fast", "workers": 1} | flags) as engine:
        engine.load()
        with engine.open_reference(location, scheduler) as reference:
            yield engine, reference


def found(workspace, location, **options):
    """Each pair as the workspace's function, and the reference's file and function."""
    with against(workspace, location, **options) as (_, reference):
        return [(pair.a.name, shown_path(pair.b.path), pair.b.name) for pair in reference.pairs()]


def shard_files(index, kind="*"):
    return sorted((index / shards.FOLDER).glob(f"[0-9a-f]*.{kind}"))


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != "lock"
    }
