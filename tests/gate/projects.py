"""A model of a project whose functions each hold a copy of one of some unrelated bodies."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace

FOLDERS = ["app", "app/inner", "core", "lib", "web"]
_WORDS = """account batch cursor device engine folder gauge handle invoice journal kernel ledger marker node
order packet queue record socket ticket unit vertex window zone alarm bucket channel digest""".split()  # noqa: SIM905
_STATEMENTS = [
    ("{v} = {a}.{b}({p}, {n})", "{v} = {a}.{b}({p}, {n});"),
    ("if {p}.{a} > {n}:\n        {b}({v}, '{c}')", "if ({p}.{a} > {n}) {{ {b}({v}, '{c}'); }}"),
    ("for x in {p}.{a}():\n        {v}.{b}(x.{c})", "for (const x of {p}.{a}()) {{ {v}.{b}(x.{c}); }}"),
    ("while {v}.{a}:\n        {v} = {v}.{b}[{n}]", "while ({v}.{a}) {{ {v} = {v}.{b}[{n}]; }}"),
    ("{p}.{a} += {v}.{b} * {n} - {c}({p})", "{p}.{a} += {v}.{b} * {n} - {c}({p});"),
    ("if not {a}({v}):\n        raise {b}('{c}')", "if (!{a}({v})) {{ throw {b}('{c}'); }}"),
    ("{a}.{b}([{v}, {p}.{c}], '{a}')", "{a}.{b}([{v}, {p}.{c}], '{a}');"),
    ("{p}['{a}'] = {b}({c}({v}) % {n})", "{p}['{a}'] = {b}({c}({v}) % {n});"),
]
_FILLERS = [
    (f"{{a}}.{{b}}({argument}{operator}{{c}}.{{a}})",) * 2
    for argument in ("{p}.{c}", "{b}({p})", "[{n}, {p}]", "{p}[{n}].{b}")
    for operator in (" + ", ", ", " ^ ", " >> ")
]


@dataclass(frozen=True)
class Function:
    """An even `body` is in Python, and an odd one in JavaScript.

    Every other two are blocks, which stand among statements that depend on the `host`.
    """

    body: int
    path: str
    name: str
    local: str = "value"
    fixes: int = 0
    host: int = 0

    def text(self):
        is_script, lines = self.body % 2, self._statements(self.body, _STATEMENTS, 6)
        lines.insert(3, f"mend{self.body}(given, {self.fixes})")
        if self.body % 4 > 1:
            own = self._statements(f"host {self.host}", _FILLERS, 12)
            lines = [*own[:6], *lines, *own[6:]]
        body = "".join(f"    {line}\n" for line in [*lines, f"return {self.local}"])
        head = f"{self.name}(given, {self.local})"
        return f"function {head} {{\n{body}}}\n\n" if is_script else f"def {head}:\n{body}\n\n"

    def _statements(self, seed, templates, count):
        dice, lines = random.Random(seed), []
        for statement in dice.sample(templates, count):
            a, b, c = ("_".join(dice.sample(_WORDS, 2)) for _ in "abc")
            words = {"a": a, "b": b, "c": c, "n": dice.randrange(999), "v": self.local, "p": "given"}
            lines.append(statement[self.body % 2].format(**words))
        return lines


@dataclass
class Project:
    """Functions have numbers that outlast moves. `recorded` is what the baseline should know."""

    functions: dict[int, Function] = field(default_factory=dict)
    recorded: dict[int, Function] = field(default_factory=dict)

    def copy(self):
        return Project(dict(self.functions), dict(self.recorded))

    def files(self):
        texts = {}
        for function in self.functions.values():
            texts[function.path] = texts.get(function.path, "") + function.text()
        return texts

    def change(self, number, **changes):
        self.functions[number] = replace(self.functions[number], **changes)

    def record(self, folder):
        """As an update does that is given this folder."""
        inside = {number for number, one in self.functions.items() if one.path.startswith(folder)}
        left = {number for number, one in self.recorded.items() if one.path.startswith(folder)}
        bodies = {self.functions[number].body for number in inside}
        twins = {
            number for number, one in self.functions.items() if one.body in bodies
        } - self.recorded.keys()
        for number in inside | left | twins:
            self.recorded.pop(number, None)
            if number in self.functions:
                self.recorded[number] = self.functions[number]


def room(past, today):
    """How many more functions of each body would make no more copies than there were."""
    before, now = (Counter(one.body for one in side.values()) for side in (past, today))
    return {body: max(before[body], 1) - now[body] for body in before | now}


def joined(fork, ours, theirs):
    """A merge of two sides that changed different functions."""
    chosen = {
        one: (theirs if ours.get(one) == fork.get(one) else ours).get(one) for one in fork | ours | theirs
    }
    return {number: function for number, function in chosen.items() if function}
