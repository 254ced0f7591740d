import numpy as np
from msgspec.structs import replace

from clonelens.core.fragments import SourceFile
from clonelens.core.results import CloneType, Confidence, Link, Verdict
from clonelens.core.tokens import Tokens
from clonelens.search.families import families_of
from tests.parsing import extract
from tests.support import SETTLE

LIKELY, POSSIBLE = Confidence.LIKELY, Confidence.POSSIBLE


def sliding_functions(count, step):
    """Each is the one before with `step` of its 100 tokens replaced."""
    stream = (np.random.default_rng(0).integers(1, 200, size=100 + count * step) << 16).astype("<u4")
    model = replace(extract(SETTLE, "python").functions[0], size=100, last=100, body_first=0, body_last=100)
    spans = model.file.tokens.packed_spans[:800]
    files = (
        SourceFile(model.file.text, Tokens(stream[key * step :][:100].tobytes(), bytes(100), spans))
        for key in range(count)
    )
    return {
        key: [replace(model, path=f"/{key:03}.py", key=key, exact=key, file=file)]
        for key, file in enumerate(files)
    }


def link(a, b, score, confidence):
    return Link(a, b, Verdict(score, CloneType.ST3, confidence))


def keys(family):
    return [member.key for member in family.members]


def test_a_chain_does_not_become_one_family():
    members = sliding_functions(40, step=15)
    families = families_of([link(key, key + 1, 0.9 - key / 1000, LIKELY) for key in range(39)], members)
    assert max(len(family.members) for family in families) <= 5
    assert sorted(key for family in families for key in keys(family)) == list(range(40))


def test_a_weak_link_does_not_dilute_a_likely_family():
    members = sliding_functions(3, step=5)
    links = [link(0, 1, 0.95, LIKELY), link(0, 2, 0.6, POSSIBLE), link(1, 2, 0.65, POSSIBLE)]
    found = [(family.confidence, keys(family)) for family in families_of(links, members)]
    assert found == [(LIKELY, [0, 1]), (POSSIBLE, [1, 2])]
