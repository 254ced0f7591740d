import shutil

import pytest

from clonelens.cli.main import main
from clonelens.core.errors import CloneLensError
from clonelens.core.files import shown_path
from clonelens.core.results import CloneType, Confidence
from clonelens.engine.engine import Engine
from tests.engine.reference.corpora import CLOSE, against, build, edited, found, invented, modules, update
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH, write


@pytest.fixture(params=["folder", "index"])
def reference_of(request):
    """Gives a folder either way in which a reference can be named."""

    def location(folder):
        if request.param == "index":
            build("reference.index", folder)
        return "reference.index" if request.param == "index" else folder

    return location


def test_only_the_workspace_is_joined_with_the_reference(project, reference_of):
    write(
        project / "app", {"a.py": SETTLE_EDITED, "b.py": SETTLE, "c.py": SHORTEST_PATH, "d.py": SHORTEST_PATH}
    )
    write(project / "billing", {"a.py": SETTLE, "b.py": SETTLE, "c.py": PARSE_HEADERS, "d.py": PARSE_HEADERS})
    with against("app", reference_of("billing")) as (_, reference):
        scan = reference.scan()
        (family,) = scan.families
        assert [member.library for member in family.members] == [None, None, "billing", "billing"]
        assert [(pair.a.library, pair.b.library) for pair in family.pairs] == [(None, "billing")] * 3
        assert {function for pair in family.pairs for function in (pair.a, pair.b)} == set(family.members)
        assert family.removable_lines == 2 * SETTLE.count("\n")
        assert (scan.files, scan.functions) == (4, 4)
        assert [pair.type for pair in reference.pairs()][:2] == [CloneType.T1, CloneType.T1]


def test_a_pair_is_the_one_that_a_scan_of_both_gives(project, reference_of):
    write(project, {"app/a.py": SETTLE_EDITED, "billing/b.py": SETTLE_RENAMED})
    with Engine(["app", "billing"], {"profile": "fast"}) as engine:
        engine.load()
        (expected,) = engine.pairs()
    with against("app", reference_of("billing")) as (_, reference):
        (pair,) = reference.pairs()
    assert (pair.score, pair.type, pair.confidence) == (expected.score, expected.type, expected.confidence)
    assert (pair.b.file, pair.b.exact) == (expected.b.detached().file, expected.b.exact)


def test_top_n_top_k_and_min_score_apply(project):
    write(project / "app", {"a.py": edited(1), "b.py": edited(2)})
    write(project / "library", modules(4))
    assert len(found("app", "library", min_score=CLOSE)) == 2
    assert len(found("app", "library", min_score=0, top_n=15)) == 30
    best = found("app", "library", min_score=0, top_k=2)
    assert sorted((ours, theirs) for ours, _, theirs in best) == [("work_1", "work_1"), ("work_2", "work_2")]


def test_an_index_shows_a_match_without_the_folder(project):
    text = "# Ein Gruß\n\n" + SETTLE
    write(
        project, {"app/a.py": SETTLE_RENAMED, "billing/sub/b.py": text.replace("\n", "\r\n").encode("utf-16")}
    )
    build("libraries.index", "billing")
    shutil.rmtree("billing")
    with against("app", "libraries.index") as (_, reference):
        ((function, (pair,)),) = reference.twins([str(project / "app" / "a.py")])
        assert pair.confidence is Confidence.LIKELY
        assert shown_path(pair.b.path) == "libraries.index/billing/sub/b.py"
        assert pair.b.source == SETTLE.rstrip()
        assert function.source == SETTLE_RENAMED.rstrip()
        assert reference.text(pair.b) == text


def test_find_takes_a_snippet(project, reference_of):
    write(project, {"app/a.py": SHORTEST_PATH, "billing/b.py": SETTLE + PARSE_HEADERS})
    with against("app", reference_of("billing"), min_score=0) as (engine, reference):
        (snippet,) = engine.parse_snippets([(SETTLE_EDITED, "python")])
        names = [pair.b.name for pair in reference.find(snippet.functions[0])]
    assert names == ["settle_invoices", "parse_headers"]


@pytest.mark.parametrize("folder", ["vendor", "copied", "ignored", "excluded"])
def test_a_reference_inside_the_workspace_does_not_match_itself(project, reference_of, folder):
    write(
        project,
        {".gitignore": "ignored/\n", "clonelens.toml": 'exclude = ["excluded/**"]', "a.py": SETTLE_RENAMED},
    )
    write(project / folder, {"b.py": SETTLE, "c.py": SHORTEST_PATH, "d.py": SHORTEST_PATH})
    with against(".", reference_of(folder)) as (engine, reference):
        assert [(pair.a.name, pair.b.name) for pair in reference.pairs()] == [
            ("close_bills", "settle_invoices")
        ]
        assert reference.scan().files == 1
        if theirs := next(iter(engine.functions(str(project / folder / "c.py"))), None):
            assert [pair.b.path[-4:] for pair in reference.find(theirs) if pair.score == 1] == ["d.py"]


def test_a_workspace_inside_the_reference_does_not_match_itself(project, reference_of):
    write(project / "all", {"app/a.py": SETTLE_RENAMED, "app/b.py": SHORTEST_PATH, "app-old/c.py": SETTLE})
    (pair,) = found("all/app", reference_of("all"))
    assert pair[1].endswith("all/app-old/c.py")


def test_a_workspace_that_is_its_own_reference_is_an_error(project, reference_of):
    write(project / "app", {"a.py": SETTLE})
    with pytest.raises(CloneLensError, match="nothing but the workspace"):
        found("app", reference_of("app"))


def test_a_workspace_where_a_library_once_was_is_not_taken_for_it(project):
    write(project / "code", {"common.py": SETTLE, "a.py": PARSE_HEADERS, "b.py": SHORTEST_PATH})
    build("index", "code")
    shutil.rmtree("code")
    write(project / "code", {"common.py": SETTLE})
    assert found("code", "index") == [("settle_invoices", "index/code/common.py", "settle_invoices")]


def test_quiet_rules_hold_on_both_sides(project):
    write(project / "app", {"tests/test_a.py": SETTLE + PARSE_HEADERS, "b.py": SHORTEST_PATH + invented(1)})
    accepted = "# clonelens: ignore\n" + invented(1)
    write(project / "other", {"tests/test_a.py": SETTLE + SHORTEST_PATH, "b.py": PARSE_HEADERS + accepted})
    assert {pair[0] for pair in found("app", "other")} == {"shortest_path", "parse_headers"}
    assert len(found("app", "other", include_tests=True)) == 3
    assert found("app", "other", min_tokens=1000) == []


def test_languages_meet_only_when_asked(project):
    body = "{ int total = 0; for (int i = 0; i < count; i++) {\n total += weigh(items[i], i);\n }"
    body += "\n if (total > limit) { report(total, limit); }\n return total; }"
    write(
        project,
        {"app/a.c": f"int sum(int count) {body}", "other/A.java": f"class A {{ int sum(int count) {body} }}"},
    )
    assert found("app", "other", min_score=0) == []
    assert len(found("app", "other", min_score=0, cross_language=True)) == 1


def test_an_open_reference_follows_an_update(project):
    write(project, {"app/a.py": SETTLE, "other/b.py": SHORTEST_PATH})
    build("index", "other")
    with against("app", "index") as (engine, reference):
        assert reference.twins(engine.paths) == []
        write(project, {"other/b.py": SETTLE_RENAMED})
        update("index")
        ((_, (pair,)),) = reference.twins(engine.paths)
        assert pair.b.source == SETTLE_RENAMED.rstrip()


def test_a_folder_is_read_again_and_names_what_it_skips(project):
    write(project, {"app/a.py": SETTLE, "other/b.py": SHORTEST_PATH, "other/c.py": b"\0\1\2"})
    assert found("app", "other") == []
    write(project, {"other/b.py": SETTLE})
    with against("app", "other") as (_, reference):
        scan = reference.scan()
    assert [shown_path(member.path) for member in scan.families[0].members] == ["app/a.py", "other/b.py"]
    assert [(shown_path(one.path), one.reason) for one in scan.skipped] == [("other/c.py", "binary")]


def test_a_folder_is_searched_without_a_usable_cache(project, monkeypatch):
    write(project, {"app/a.py": SETTLE, "other/b.py": SETTLE, "file": ""})
    monkeypatch.setenv("CLONELENS_CACHE_DIR", str(project / "file" / "cache"))
    assert len(found("app", "other")) == 1


@pytest.mark.parametrize(
    ("location", "message"),
    [("absent", "does not exist"), ("app/a.py", "neither a folder"), ("notes", "no source file")],
)
def test_a_wrong_reference_is_an_error(project, location, message):
    write(project, {"app/a.py": SETTLE, "notes/a.txt": ""})
    with pytest.raises(CloneLensError, match=message):
        found("app", location)


def test_a_search_of_a_reference_leaves_the_scores_of_the_workspace(project, monkeypatch):
    write(project, {"app/a.py": SETTLE + SETTLE_EDITED, "library/b.py": SETTLE_RENAMED + SHORTEST_PATH})
    monkeypatch.chdir("app")
    assert (
        main(["scan", "--profile=fast"])
        == main(["find", "a.py:1", "--profile=fast", "--against=../library"])
        == 0
    )
    monkeypatch.setattr("clonelens.search.scores.odds_of", None)
    assert main(["scan", "--profile=fast"]) == 0
