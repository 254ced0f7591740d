import numpy as np

from clonelens.core.datatypes import Body, CloneType, Confidence, Function, Link, Verdict
from clonelens.search.families import families_of

LIKELY, POSSIBLE = Confidence.LIKELY, Confidence.POSSIBLE


def sliding_functions(count, step):
    """Each is the one before with `step` of its 100 tokens replaced."""
    stream = (np.random.default_rng(0).integers(1, 200, size=100 + count * step) << 16).astype("<u4")
    bodies = [Body(key, "python", stream[key * step :][:100].tobytes(), b"", b"") for key in range(count)]
    return {
        body.key: [Function(f"/{body.key:03}.py", "f", "python", 1, 10, 1, 4, 5, 9, body.key, body, b"")]
        for body in bodies
    }


def link(a, b, score, confidence):
    return Link(a, b, Verdict(score, CloneType.ST3, confidence))


def keys(family):
    return [member.body.key for member in family.members]


def test_a_chain_does_not_become_one_family():
    members = sliding_functions(40, step=15)
    families = families_of([link(key, key + 1, 0.9 - key / 1000, LIKELY) for key in range(39)], members)
    assert max(len(family.members) for family in families) <= 5
    assert sorted(key for family in families for key in keys(family)) == list(range(40))


def test_a_weak_link_does_not_dilute_a_likely_family():
    members = sliding_functions(3, step=5)
    links = [link(0, 1, 0.95, LIKELY), link(0, 2, 0.6, POSSIBLE), link(1, 2, 0.65, POSSIBLE)]
    found = [
        (family.confidence, keys(family), family.removable_lines) for family in families_of(links, members)
    ]
    assert found == [(LIKELY, [0, 1], 10), (POSSIBLE, [1, 2], 10)]
