"""Makes up as many Python functions as a benchmark wants."""

import inspect
from pathlib import Path
from random import Random

_STATEMENTS = (
    "{0} = {1}.{4}({2}, {7})",
    "{0} = {4}({1}) + {2} * {7}",
    "{0} = [{4}({3}) for {3} in {1} if {3}.{5}]",
    "{0} = {{'{4}': {1}, '{5}': {2}.{6}}}",
    "{1}.{4}[{2}] = {5}({0}, {6}={7})",
    "if {1} > {7} and not {2}.{4}:\n        {0} = {5}({1})",
    "if {1} is None:\n        raise ValueError('{4} {5}')",
    "for {3} in {1}.{4}():\n        {2}.append({3}.{5} - {7})",
    "while {1} < len({2}):\n        {1} += {4}({2}[{1}])",
    "with {4}({1}) as {3}:\n        {0} = {3}.{5}({2})",
    "try:\n        {0} = {4}({1})\n    except KeyError:\n        {0} = {2}.{5}",
)
_PER_FILE, _COPIES = 25, 0.05


def write_functions(folder: Path, count: int) -> None:
    """One in twenty is an edited copy of another."""
    random = Random(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(random.choices(syllables, k=3)) for _ in range(3000)]

    def statement(names: list[str]) -> str:
        parts = *random.sample(names, 4), *random.sample(words, 3), random.randrange(100)
        return random.choice(_STATEMENTS).format(*parts)

    made: list[tuple[list[str], list[str]]] = []
    for _ in range(count):
        if made and random.random() < _COPIES:
            names, body = random.choice(made)
            made.append((names, [*body, statement(names)]))
        else:
            names = random.sample(words, 5)
            made.append((names, [statement(names) for _ in range(random.randint(4, 6))]))
    texts = [
        "\n    ".join([f"def {random.choice(words)}({', '.join(names[:3])}):", *body, f"return {names[0]}\n"])
        for names, body in made
    ]
    _write(folder, texts)


def write_one_family(folder: Path, count: int) -> None:
    """They differ in the name of one variable."""
    text = inspect.getsource(write_functions)
    _write(folder, [text.replace("made", f"made_{number}") for number in range(count)])


def _write(folder: Path, texts: list[str]) -> None:
    folder.mkdir(parents=True)
    for start in range(0, len(texts), _PER_FILE):
        (folder / f"part_{start}.py").write_text("\n\n".join(texts[start : start + _PER_FILE]), "utf-8")
