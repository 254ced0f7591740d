"""What a formatter does to one copy is neither a new copy nor drift."""

import shutil

import pytest

from tests.gate.test_older_baselines import FILE, FROZEN
from tests.parsing import extract

NOTICE = (FROZEN / "jsx/Notice.tsx.txt").read_text()
UNWRAPPED = NOTICE.replace('{" "}\n      ', " ")


@pytest.mark.parametrize("language", ["javascript", "tsx"])
def test_wrapped_markup_is_identical(language):
    def exact(markup):
        return extract(f"function f() {{ return <p>{markup}</p>; }}", language).functions[0].exact

    assert exact("See the\n   terms, and{' '}\n <b>sign</b>{\" \"}\n") == exact(
        "See the terms, and <b>sign</b>"
    )
    assert exact("in to") != exact("into")
    assert exact("<A gap={' '} />") != exact("<A gap />")
    assert exact("a{'-'}<b />") != exact("a<b />")


@pytest.mark.parametrize(("before", "after"), [(NOTICE, UNWRAPPED), (UNWRAPPED, NOTICE)], ids=["off", "on"])
def test_the_spaces_that_keep_wrapped_markup_apart_do_not_drift(known, before, after):
    gate = known({"a/Notice.tsx": before, "b/Notice.tsx": before})
    gate.change({"a/Notice.tsx": after})
    assert gate.check().findings == []


@pytest.mark.parametrize("version", [1, 2])
def test_a_baseline_that_took_those_spaces_for_code_still_holds(repository, version):
    shutil.copy(FROZEN / f"jsx/version-{version}.json", FILE)
    repository.change({"a/Notice.tsx": NOTICE, "b/Notice.tsx": NOTICE})
    assert repository.check().findings == []
    repository.change({"a/Notice.tsx": f"// Billing.\n{NOTICE}"})
    assert repository.check().findings == []
    repository.change({"a/Notice.tsx": NOTICE.replace("days < 7", "days <= 7")})
    assert repository.check().drift == ["a/Notice.tsx:Notice"]
    repository.change({"a/Notice.tsx": NOTICE, "c/Notice.tsx": NOTICE})
    assert repository.check().new == ["c/Notice.tsx:Notice"]
    assert repository.run("--update-baseline").code == 0
    assert repository.check().findings == []
