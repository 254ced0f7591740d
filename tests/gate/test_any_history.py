"""Drives a real repository at random: the gate fails exactly when a copy was planted.

For a longer run, set GATE_SEEDS to a range such as `0:500`.
"""

import itertools
import os
import random
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from tests.gate.projects import FOLDERS, Function, Kind, Project, joined, room

SEEDS = range(*map(int, os.environ.get("GATE_SEEDS", "0:4").split(":")))
STEPS = 8
BASELINE = "clonelens-baseline.json"


class Walk:
    """`base` has the functions where this branch left main. Another branch may change those in `theirs`."""

    def __init__(self, gate, seed):
        self.gate, self.dice, self.numbers = gate, random.Random(seed), itertools.count()
        self.project, self.theirs, self.log = Project(), set(), []
        gate.change({".gitattributes": f"{BASELINE} merge=union\n", ".gitignore": "scratch/\n"})
        for body in [*range(8), 0, 1, 1, 2, 4, 5]:
            self.add(body)
        self.update()
        self.commit()
        self.base = dict(self.project.functions)
        gate.git("switch", "--create", "topic")

    # The tree

    def write(self):
        files = self.project.files()
        there = [path for folder in FOLDERS for path in Path(folder).glob("*.*")]
        self.gate.change({path.as_posix(): None for path in there} | files)

    def commit(self):
        self.write()
        self.gate.git("add", "--force", "--", *self.project.files())
        self.gate.commit()

    def place(self, body):
        """Few names, so that files are shared, emptied and made again."""
        kind = Kind.of(body)
        name = f"t{next(self.numbers)}" if kind is Kind.TEMPLATE else self.dice.choice("abc")
        return f"{self.dice.choice(FOLDERS)}/{name}.{kind.extension}"

    def add(self, body, path=None):
        number = next(self.numbers)
        own = (one for number, one in self.project.functions.items() if number not in self.theirs)
        namesakes = [one.name for one in own if one.body == body]
        name = self.dice.choice([f"f{number}", *namesakes[:1]])
        self.project.functions[number] = Function(
            body, path or self.place(body), name, fixes=self.fixes(body), host=number
        )
        return number

    def fixes(self, body):
        known = (*self.project.functions.values(), *self.project.recorded.values())
        return next((one.fixes for one in known if one.body == body), 0)

    def own(self):
        return self.dice.choice([one for one in self.project.functions if one not in self.theirs] or [None])

    def update(self, folder="", *options):
        self.write()
        if folder and not any(path.startswith(folder) for path in self.project.files()):
            return
        self.gate.git("add", "--force", "--", *self.project.files())
        result = self.gate.run("--update-baseline", *options, *filter(None, [folder]))
        assert result.code == 0, result.err
        self.project.record(folder)

    # Steps

    def write_a_function(self):
        self.add(100 + next(self.numbers))

    def move_a_function(self):
        if (number := self.own()) is not None:
            self.project.change(number, path=self.place(self.project.functions[number].body))

    def rename_a_function(self):
        if (number := self.own()) is not None:
            self.project.change(
                number, name=f"g{next(self.numbers)}", local=self.dice.choice(["item", "found"])
            )

    def delete_a_function(self):
        if (number := self.own()) is not None and len(self.project.functions) > 6:
            del self.project.functions[number]

    def move_a_file(self):
        functions = self.project.functions
        old = self.dice.choice(sorted(self.project.files()))
        numbers = [number for number, one in functions.items() if one.path == old]
        if self.theirs.isdisjoint(numbers):
            new = self.place(functions[numbers[0]].body)
            for number in numbers:
                self.project.change(number, path=new)

    def update_the_baseline(self):
        self.update()

    def update_a_folder(self):
        self.update(self.dice.choice(FOLDERS) + "/")

    def accept_a_copy(self):
        """Of a function that this branch may change, and where no deleted copy makes room for it."""
        if (number := self.own()) is not None:
            body = self.project.functions[number].body
            folder = os.path.dirname(self.project.functions[self.add(body)].path) + "/"
            is_plain = room(self.project.recorded, self.project.functions)[body] < 0
            self.update(self.dice.choice(["", folder]) if is_plain else "")

    def fix_all_copies(self):
        body = self.dice.choice([one.body for one in self.project.functions.values()])
        fixes = self.fixes(body) + 1
        for number, one in self.project.functions.items():
            if one.body == body:
                self.project.change(number, fixes=fixes)

    def ignore_something(self):
        """Tracked files stay tracked, and a copy that git ignores is none."""
        functions = list(self.project.functions.values())
        pattern = self.dice.choice([f"/{self.dice.choice(FOLDERS)}/", "a.*", "*.js", "*.html"])
        copied = self.dice.choice(functions)
        self.gate.change({".gitignore": f"scratch/\n{pattern}\n", f"scratch/{copied.path}": copied.text()})

    def land_on_main(self):
        self.gate.git("branch", "--force", "main", "HEAD")
        self.base = dict(self.project.functions)

    def update_in_a_sparse_checkout(self):
        self.gate.git("sparse-checkout", "set", "--cone", self.dice.choice(FOLDERS))
        assert self.gate.run("--update-baseline").code == 0
        self.project.record("")
        self.gate.git("sparse-checkout", "disable")

    def merge_two_branches(self):
        """Each updates the baseline, and git joins the two by keeping both sides."""
        gate, fork, sides = self.gate, self.project, []
        fork_commit, ignored = gate.git("rev-parse", "HEAD"), Path(".gitignore").read_text()
        # What the baseline has yet to learn, both sides would tell it in their own ways.
        self.theirs = {one for one in fork.functions if fork.functions[one] != fork.recorded.get(one)}
        for _ in range(2):
            gate.git("reset", "--hard", fork_commit)
            self.project = fork.copy()
            for _ in range(self.dice.randint(1, 4)):
                self.step(ON_A_BRANCH)
            self.update()
            self.commit()
            sides.append((gate.git("rev-parse", "HEAD"), self.project))
            now = self.project.functions
            names = {
                one.name
                for number, one in (now | fork.functions).items()
                if now.get(number) != fork.functions.get(number)
            }
            # Nor could git tell which of two equal namesakes each side means.
            self.theirs |= {number for number, one in fork.functions.items() if one.name in names}
        (first, theirs), (second, ours) = sides
        with suppress(subprocess.CalledProcessError):  # The model settles conflicts in the source.
            gate.git("merge", "--no-commit", "--no-ff", first)
        functions = joined(fork.functions, ours.functions, theirs.functions)
        self.project, self.theirs = Project(dict(functions), dict(functions)), set()
        gate.change({".gitignore": ignored})
        self.probe(["--base=HEAD"], functions, ["staged"])
        self.commit()
        if (
            first != second and self.dice.random() < 0.5
        ):  # Main merges them too, which leaves two merge bases.
            gate.git(
                "branch",
                "--force",
                "main",
                gate.git("commit-tree", "HEAD:", "-p", first, "-p", second, "-m", "m"),
            )
            self.base = dict(functions)

    def merge_the_same_work(self):
        """Two branches each add some code or move it, and each updates the baseline. It is then dropped."""
        self.update()
        self.commit()
        gate, fork, sides = self.gate, self.project, []
        fork_commit, number = gate.git("rev-parse", "HEAD"), self.dice.choice([self.own(), None])
        body = 100 + next(self.numbers) if number is None else fork.functions[number].body
        places = {self.place(body) for _ in range(20)} - {
            None if number is None else fork.functions[number].path
        }
        for path in self.dice.sample(sorted(places), 2):
            gate.git("reset", "--hard", fork_commit)
            self.project = fork.copy()
            if number is not None:
                self.project.functions[next(self.numbers)] = replace(
                    self.project.functions.pop(number), path=path
                )
            else:
                self.add(body, path)
            self.update()
            self.commit()
            sides.append((gate.git("rev-parse", "HEAD"), self.project.functions))
        (first, theirs), (_, ours) = sides
        with suppress(subprocess.CalledProcessError):
            gate.git("merge", "--no-commit", "--no-ff", first)
        self.project = Project(joined(fork.functions, ours, theirs))
        self.commit()
        self.expect([f"--baseline={BASELINE}"], ours, "on disk")
        gate.git("reset", "--hard", fork_commit)
        self.project = fork

    def step(self, steps):
        name = self.dice.choice(steps)
        self.log.append(name)
        getattr(self, name)()
        self.commit()

    # The property

    def verify(self):
        ways = ["on disk", "staged", "sparse"]
        self.probe(["--base=main"], self.base, ways)
        self.probe([f"--baseline={BASELINE}"], self.project.recorded, ways)

    def probe(self, options, past, ways):
        """Fills whatever room deletions have left for some function, and then plants one copy too many."""
        kept, way = self.project.copy(), self.dice.choice(ways)
        body = self.dice.choice([one.body for one in kept.functions.values()])
        self.expect(options, past, way)
        for _ in range(max(room(past, kept.functions)[body], 0) + 1):
            self.add(body)
            self.expect(options, past, way)
        self.project = kept
        self.stage()

    def stage(self):
        self.write()
        self.gate.git("add", "--force", "--", *self.project.files())
        self.gate.git("add", "--all")

    def expect(self, options, past, way):
        gate, functions = self.gate, self.project.functions
        self.stage()
        if way == "sparse":
            gate.git("commit", "--allow-empty", "--message=probe")
            gate.git("sparse-checkout", "set", "--cone", self.dice.choice(FOLDERS))
        elif way == "staged":
            options = [*options, "--staged"]
            one = self.dice.choice(list(functions.values()))
            gate.change({one.path: self.dice.choice([None, "", one.text() * 2])})
        result = gate.check(*options, "--fail-on=new,drift")
        if way == "sparse":
            gate.git("sparse-checkout", "disable")
            gate.git("reset", "--soft", "HEAD~")
        planted = sum(-min(left, 0) for left in room(past, functions).values())
        found = len(result.new), result.drift, result.code
        assert found == (planted, [], int(planted > 0)), f"{options} {way} {self.log}\n{result.out}"


ON_A_BRANCH = [
    "write_a_function",
    "move_a_function",
    "rename_a_function",
    "delete_a_function",
    "move_a_file",
    "update_the_baseline",
    "update_a_folder",
    "accept_a_copy",
]
ANYWHERE = [
    *ON_A_BRANCH,
    "fix_all_copies",
    "ignore_something",
    "land_on_main",
    "update_in_a_sparse_checkout",
    "merge_the_same_work",
    *["merge_two_branches"] * 3,
]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gate_fails_exactly_when_a_copy_was_planted(repository, seed):
    walk = Walk(repository, seed)
    for _ in range(STEPS):
        walk.step(ANYWHERE)
        walk.verify()
