import random
import re

import pytest

from clonelens.audit import commits, fixes, places, searching, siblings
from clonelens.core.helpers import Helper
from tests.audit.samples import BOUND, GUARD, GUARDED, LOOP, NOTIFY, UPLOAD, as_bills, changed, permissions
from tests.support import PARSE_HEADERS, SETTLE, SHORTEST_PATH

BILLS = as_bills(SETTLE)


def test_after_each_commit_the_result_is_that_of_a_first_run(repository, monkeypatch, tmp_path_factory):
    random_, kept = random.Random(0), tmp_path_factory.mktemp("kept")
    parts = [SETTLE, GUARDED, changed(SETTLE, *BOUND), BILLS, UPLOAD, NOTIFY, SHORTEST_PATH, PARSE_HEADERS]
    parts.append(changed(UPLOAD, "< 500", "<= 500"))
    files = {
        "a.py": [SETTLE, UPLOAD],
        "b.py": [NOTIFY, BILLS],
        "c.py": [SHORTEST_PATH, BILLS],
        "d.py": [SETTLE],
    }
    repository.commit({name: "\n\n".join(some) for name, some in files.items()})
    files["a.py"], problems = [GUARDED, parts[-1]], set()
    for _ in range(6):
        repository.commit({name: "\n\n".join(some) or None for name, some in files.items() if some})
        monkeypatch.setenv("CLONELENS_CACHE_DIR", str(kept))
        warm = repository.document()
        monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path_factory.mktemp("empty")))
        assert repository.document() == warm
        problems |= {(one["path"], one["line"]) for one in warm["findings"]}
        some = files.setdefault(random_.choice(["a.py", "b.py", "c.py", "d.py", "e.py"]), [])
        at = random_.randint(0, len(some))
        some[at : at + random_.randint(0, 1)] = [random_.choice(parts)]
    assert len(problems) > 5


def test_a_file_that_went_takes_its_findings_along_and_brings_them_back(repository):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "fees.py": BILLS.replace("bill", "fee")})
    repository.commit({"invoices.py": GUARDED})
    before = repository.findings()
    repository.commit({"bills.py": None})
    assert [one["path"] for one in repository.findings()] == ["fees.py"]
    repository.commit({"bills.py": BILLS})
    assert repository.findings() == before


def test_one_more_commit_redoes_only_what_it_touches(repository, monkeypatch):
    own = changed(BILLS, "close_bills", "close_own", *map(as_bills, GUARD))
    sound = permissions(guarded=15)
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "own.py": own, **sound})
    repository.commit({"invoices.py": GUARDED})
    before = repository.findings()
    paths, searched, judged = {}, set(), []

    def spy(owner, name, note):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: note(result := real(*given), *given) or result)

    spy(places.Today, "__init__", lambda _, today, engine: paths.update(today.paths))
    spy(searching.Haystack, "search", lambda rows, *_: searched.update(map(paths.get, rows["file"].tolist())))
    spy(fixes._Past, "answer", lambda _, past, question: judged.append(question.path))
    spy(siblings, "_within", lambda _, group, functions: judged.append(group[0].path))
    repository.commit({"own.py": PARSE_HEADERS + "\n\n" + own, "link.js": "// Links.\n" + sound["link.js"]})
    after = repository.findings()
    assert [one["path"] for one in after] == [one["path"] for one in before] == ["bills.py"]
    assert (
        str(repository.folder / "own.py") in searched and str(repository.folder / "bills.py") not in searched
    )
    assert not [path for path in judged if path.endswith(".js")]
    assert str(repository.folder / "own.py") not in judged


def test_what_a_partial_clone_hid_is_found_once_it_is_fetched(repository, tmp_path, monkeypatch):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    repository.commit({"invoices.py": GUARDED})
    repository.commit({"invoices.py": None, "bills.py": f"import os\n\n\n{BILLS}"})
    whole = [one["path"] for one in repository.findings()]
    for setting in ("allowFilter", "allowAnySHA1InWant"):
        repository.git("config", f"uploadpack.{setting}", "true")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    repository.git("clone", "--filter=blob:none", repository.folder.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path / "cache"))
    repository.git("log", "--patch", "--", "invoices.py")
    assert repository.findings() == []
    repository.git("fetch", "--refetch", "--no-filter")
    assert [one["path"] for one in repository.findings()] == whole == ["bills.py"]


def test_a_finding_moves_with_its_function_and_is_not_judged_again(repository, monkeypatch, tmp_path_factory):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS})
    repository.commit({"invoices.py": GUARDED})
    (before,) = repository.findings()
    repository.commit({"bills.py": f"import os\n\nimport shop\n\n\n{BILLS}"})
    with monkeypatch.context() as patched:
        patched.setattr(fixes._Past, "answer", None)
        warm = repository.findings()
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path_factory.mktemp("empty")))
    assert warm == repository.findings() and warm[0]["line"] == before["line"] + 5 and warm[0]["patch"]


@pytest.fixture
def as_at_first(repository, monkeypatch, tmp_path_factory):
    """The findings with the kept work, which must be those without it."""

    def findings(*arguments):
        warm = repository.findings(*arguments)
        with monkeypatch.context() as patched:
            patched.setenv("CLONELENS_CACHE_DIR", str(tmp_path_factory.mktemp("empty")))
            assert warm == repository.findings(*arguments)
        return warm

    return findings


IMPORT = "from checks import is_void\n\n\n"


@pytest.mark.parametrize("without", ["", f"# {IMPORT}", f'"""\n{IMPORT}"""\n\n'])
def test_a_kept_patch_comes_and_goes_with_the_import_that_it_needs(repository, as_at_first, without):
    guard = LOOP + "        if is_void(invoice):\n            continue\n"
    repository.commit({"invoices.py": IMPORT + SETTLE, "bills.py": IMPORT + BILLS})
    repository.commit({"invoices.py": IMPORT + changed(SETTLE, LOOP, guard)})
    assert repository.findings()[0]["patch"]
    repository.change({"bills.py": without + BILLS})
    assert as_at_first()[0]["patch"] is None
    repository.change({"bills.py": "import os\n" + IMPORT + BILLS})
    assert as_at_first()[0]["patch"]


def test_a_kept_score_follows_the_code_just_above_the_function(repository, as_at_first):
    first = "    settled = []\n"
    above = "def sync(ledger):\n    ledger.reload()\n    ledger.{}()\n\n\n"
    start = "def lock_all(ledger):\n    ledger.lock()\n\n\nLIMITS = [" + "1, " * 40 + "]\n\n\n"
    repository.commit({"invoices.py": SETTLE, "bills.py": start + above.format("save") + BILLS})
    repository.commit({"invoices.py": changed(SETTLE, first, first + "    ledger.lock()\n")})
    (before,) = repository.findings()
    repository.commit({"bills.py": start.replace(".lock", ".save") + above.format("lock") + BILLS})
    assert as_at_first()[0]["score"] < before["score"]


def test_a_place_whose_surroundings_are_new_is_dropped_as_at_first(repository, as_at_first):
    first, above = "    settled = []\n", "LIMIT = {}\n\n\n"
    settle, bills = (re.sub(r"\(.*\):", "():", one, count=1) for one in (SETTLE, BILLS))
    repository.commit({"invoices.py": settle, "bills.py": above.format(1) + bills})
    repository.commit({"invoices.py": changed(settle, first, "    ledger.lock()\n" + first)})
    repository.commit({"invoices.py": None})
    repository.findings()
    repository.commit({"bills.py": above.format(2) + bills})
    as_at_first()


def test_kept_work_is_right_after_an_edit_on_disk_an_amended_commit_and_other_settings(
    repository, as_at_first
):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "tests/test_fees.py": BILLS})
    repository.commit({"invoices.py": GUARDED})
    (before,) = repository.findings()
    repository.git("commit", "--amend", "--message=Avoid a crash")
    assert as_at_first()[0]["score"] > before["score"]
    assert len(as_at_first("--include-tests")) == 2
    repository.change({"bills.py": None, "moved.py": f"{UPLOAD}\n\n{BILLS}"})
    assert [one["path"] for one in as_at_first()] == ["moved.py"]


def test_several_processes_find_what_one_does(repository, monkeypatch, tmp_path_factory):
    repository.commit({"invoices.py": SETTLE, "bills.py": BILLS, "up.py": UPLOAD, **permissions(guarded=9)})
    repository.commit({"invoices.py": GUARDED, "down.py": changed(UPLOAD, "< 500", "<= 500")})
    repository.commit({"invoices.py": changed(GUARDED, *BOUND)})
    alone, heard, hear = repository.document(), [], Helper.hear
    for module, sizes in {
        commits: ("_COMMITS_AT_ONCE", "_BATCHES_FOR_A_PROCESS"),
        places: ("_SIDES_AT_ONCE", "_BATCHES_FOR_A_PROCESS"),
        siblings: ("_GROUPS_FOR_A_PROCESS",),
    }.items():
        for size in sizes:
            monkeypatch.setattr(module, size, 1)
    monkeypatch.setattr(Helper, "hear", lambda helper: heard.append(hear(helper)) or heard[-1])
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(tmp_path_factory.mktemp("empty")))
    assert repository.document("--workers=2") == alone and len(heard) >= 4
