"""What a whole project does is no copy, and what was pasted often still is one."""

import pytest

from clonelens.engine.engine import Engine
from tests.blocks import HOSTS, inside
from tests.support import write

STEPS = [
    "session = store.open(request.tenant, timeout=limit)\n",
    "account = session.accounts.find(request.user, locked=True)\n",
    "if not account.allows(request.action, request.target):\n    raise Denied(request.user, request.verb)\n",
    "session.journal.append(account.id, request.action, clock.now())\n",
    "reply = Reply(account.locale, request.accepts(default))\n",
]
OPENING = "".join(STEPS)
OTHER_OPENING = "".join([*STEPS[:3], "account.touch()\n", *STEPS[3:]]).replace("timeout=limit", "wait=0")


def handlers(count=8):
    """Each has the same steps, with work of its own after every one."""

    def work(one, step):
        return (
            f"kept = job_{one}_{step}(kept)\nsend_{one}_{step}(kept.part_{one}, kept.rest_{step} * {one})\n"
        )

    return {
        f"handler_{one}.py": "".join(text + work(one, step) for step, text in enumerate(STEPS))
        for one in range(count)
    }


def as_blocks():
    return {"a.py": inside(HOSTS[0], OPENING), "b.py": inside(HOSTS[1], OTHER_OPENING)}


def as_functions():
    head = "def {}(request, limit):\n    pass\n"
    texts = {"a": OPENING, "b": OTHER_OPENING}
    return {f"{name}.py": inside(head.format(name), text) for name, text in texts.items()}


def level(engine, project):
    """Of the pair in a.py and b.py, with its score. Every query has to agree."""
    a, b = (str(project / name) for name in ("a.py", "b.py"))
    pairs = [pair for _, found in engine.twins([a]) for pair in found if pair.b.path == b]
    families = [one for one in engine.families() if {a, b} <= {member.path for member in one.members}]
    assert [one.confidence for one in pairs] == [one.confidence for one in families]
    if not pairs:
        return None
    [found] = [one for one in engine.find(pairs[0].a) if one.b.path == b]
    assert found.confidence == pairs[0].confidence
    return pairs[0].confidence, pairs[0].score


@pytest.mark.parametrize("pair", [as_blocks, as_functions])
def test_a_pair_of_idioms_goes_down_a_level_while_they_are_common(project, pair):
    write(project, pair())
    with Engine([project]) as engine:
        engine.load()
        confidence, score = level(engine, project)
        assert confidence == "likely"
        write(project, handlers())
        engine.update(engine.roots)
        assert level(engine, project) == ("possible", score)
        engine.forget(str(project / name) for name in handlers())
        assert level(engine, project) == ("likely", score)


@pytest.mark.parametrize("pair", [as_blocks, as_functions])
def test_many_pastes_make_no_idiom(project, pair):
    files = pair()
    pastes = {f"paste_{one}.py": f"{OPENING}job_{one}(kept.part_{one})\n" for one in range(30)}
    write(project, files | pastes)
    with Engine([project]) as engine:
        engine.load()
        assert engine.twins([str(project / "b.py")], likely_only=True)


def test_an_equal_copy_of_idioms_stays_likely(project):
    write(project, {"a.py": inside(HOSTS[0], OPENING), "b.py": inside(HOSTS[1], OPENING)} | handlers())
    with Engine([project]) as engine:
        engine.load()
        assert level(engine, project) == ("likely", 1)


def test_a_possible_pair_of_idioms_is_reported_only_from_a_minimum_score(project):
    files = as_functions()
    files["b.py"] += "    for item in reply.items(limit):\n        yield item.key, len(item) - 1\n"
    files["a.py"] += "    with reply.stream() as out:\n        out.write(account.name or None)\n"
    write(project, files)
    levels = []
    for more, flags in (({}, {}), (handlers(), {}), ({}, {"min_score": 0.6})):
        write(project, more)
        with Engine([project], {"blocks": False} | flags) as engine:
            engine.load()
            levels.append(level(engine, project))
    assert levels[0][0] == "possible" and levels[1:] == [None, levels[0]]


@pytest.mark.parametrize(("more", "confidence"), [(1, "likely"), (2, "possible")])
def test_functions_that_are_little_more_than_an_equal_block_keep_their_level(project, more, confidence):
    endings = {"a": "note(account, 1)\n", "b": "del reply.x[limit]\n"}
    head = "def {}(request, limit):\n    pass\n"
    files = {f"{name}.py": inside(head.format(name), OPENING + end * more) for name, end in endings.items()}
    write(project, files | handlers(12))
    with Engine([project]) as engine:
        engine.load()
        [(_, pairs)] = engine.twins([str(project / "a.py")])
        assert [one.confidence for one in pairs if one.b.path == str(project / "b.py")] == [confidence]


def test_a_class_that_was_copied_for_another_subject_stays_likely(project):
    def service(subject):
        steps = zip(("load", "save", "drop", "list"), [*STEPS[:2], *STEPS[3:]], strict=True)
        return f"class {subject.title()}Service:\n" + "".join(
            f"    def {verb}_{subject}(self, request):\n        {step}"
            f"        return self.{subject}s.{verb}_{subject}"
            f"({subject.title()}.of(request), self.{subject}_key)\n"
            for verb, step in steps
        )

    write(project, {"a.py": service("user"), "b.py": service("customer")} | handlers(12))
    with Engine([project]) as engine:
        engine.load()
        assert level(engine, project)[0] == "likely"
