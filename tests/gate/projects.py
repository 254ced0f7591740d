"""A model of a project whose functions and templates each hold a copy of one of some unrelated bodies."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import Enum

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
    f"{{a}}.{{b}}({argument}{operator}{{c}}.{{a}})"
    for argument in ("{p}.{c}", "{b}({p})", "[{n}, {p}]", "{p}[{n}].{b}")
    for operator in (" + ", ", ", " ^ ", " >> ")
]
_ELEMENTS = [
    '<h2 class="{a}">{{{{ {v}.{b} }}}} of {{{{ {p}.{c}|{a} }}}}</h2>',
    '{{% if {p}.{a} > {n} %}}<p class="{b}">{{{{ {v}.{c}|{b} }}}} is due</p>{{% endif %}}',
    '<ul>{{% for x in {p}.{a} %}}<li data-{b}="{n}">{{{{ x.{c} }}}}</li>{{% endfor %}}</ul>',
    '<a href="{{{{ {a}({v}.{b}) }}}}" rel="{c}"><b>{{{{ {p}.{c} }}}}</b></a>',
    '<table id="{a}"><tr><td>{{{{ {v}.{b} * {n} }}}}</td><td>{{{{ {c}({p}) }}}}</td></tr></table>',
    '<button name="{a}" {{% if not {v}.{b} %}}disabled{{% endif %}}>{{{{ {c}("{a}") }}}}</button>',
    '<label for="{a}">{{{{ {p}.{b} }}}}<input id="{a}" value="{{{{ {v}.{c} }}}}"></label>',
    '<dl><dt>{{{{ {a}({v}) }}}}</dt><dd title="{b}">{{{{ {p}.{c}[{n}] }}}}</dd></dl>',
]
# No two hosts have a tag in common, or they would be edited copies of each other.
_OTHER_ELEMENTS = [
    f"<t{{n}}-{tag} {attribute}>{content}</t{{n}}-{tag}>"
    for tag, content in enumerate(("", "{a}", "{{{{ {a}.{b} }}}}", "<br>{{% include '{b}' %}}"))
    for attribute in ('data-{c}="{n}"', "{c}", '{a}="{c}" {b}', '{c}="{{{{ {b} }}}}"')
]


class Kind(Enum):
    """The bodies take turns at these."""

    PYTHON, SCRIPT, IN_PYTHON, IN_SCRIPT, TEMPLATE, IN_TEMPLATE = range(6)

    @staticmethod
    def of(body):
        return Kind(body % len(Kind))

    @property
    def extension(self):
        return ("py", "js", "py", "js", "html", "html")[self.value]


@dataclass(frozen=True)
class Function:
    """Or a template, which has a file to itself. A block stands among code that depends on the `host`."""

    body: int
    path: str
    name: str
    local: str = "value"
    fixes: int = 0
    host: int = 0

    def text(self):
        kind = Kind.of(self.body)
        if kind.extension == "html":
            return self._markup(kind is Kind.IN_TEMPLATE)
        is_script = kind.extension == "js"
        lines = self._statements(self.body, [one[is_script] for one in _STATEMENTS], 6)
        lines.insert(3, f"mend{self.body}(given, {self.fixes})")
        if kind in (Kind.IN_PYTHON, Kind.IN_SCRIPT):
            own = self._statements(f"host {self.host}", _FILLERS, 12)
            lines = [*own[:6], *lines, *own[6:]]
        body = "".join(f"    {line}\n" for line in [*lines, f"return {self.local}"])
        head = f"{self.name}(given, {self.local})"
        return f"function {head} {{\n{body}}}\n\n" if is_script else f"def {head}:\n{body}\n\n"

    def _markup(self, is_block):
        lines = self._statements(self.body, _ELEMENTS, 5)
        lines.insert(3, f"<i>{{{{ mend{self.body}(given, {self.fixes}) }}}}</i>")
        own = self._statements(f"host {self.host}", _OTHER_ELEMENTS, 12) if is_block else []
        tag = f"x-{self.name}-{self.host}" if is_block else "section"
        return f"<{tag}>\n" + "".join(f"  {line}\n" for line in [*own[:6], *lines, *own[6:]]) + f"</{tag}>\n"

    def _statements(self, seed, templates, count):
        dice, lines = random.Random(seed), []
        for statement in dice.sample(templates, count):
            a, b, c = ("_".join(dice.sample(_WORDS, 2)) for _ in "abc")
            words = {"a": a, "b": b, "c": c, "n": dice.randrange(999), "v": self.local, "p": "given"}
            lines.append(statement.format(**words))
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
