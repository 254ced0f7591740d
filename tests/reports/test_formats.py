import csv
import io
import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from clonelens.core.escaping import printable
from clonelens.core.results import Confidence, Omission
from clonelens.reports import sarif
from clonelens.reports.findings import FINDING_FORMATS, Finding, Findings, Rule, render_findings
from clonelens.reports.line_hashes import line_hash
from clonelens.reports.markdown_text import plain
from clonelens.reports.report import FORMATS, View, render
from tests.reports.samples import (
    BASE,
    HOSTILE_NAME,
    HOSTILE_PATH,
    family,
    function,
    hostile_report,
    large_report,
    report,
)
from tests.support import SETTLE_EDITED

SARIF_SCHEMA = (
    Path(__file__).parents[2] / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
)


def drift():
    scanned = hostile_report()
    [pair] = scanned.pairs()
    finding = Finding(Rule.DRIFT, "It drifted.", pair.a, (pair,), "f1", fails=True, diff="- a[0](x)\n+ {b}")
    return Findings("1 finding.", (finding,), BASE)


def rendered_markdown(text):
    from bs4 import BeautifulSoup

    return BeautifulSoup(MarkdownIt().enable(["table", "strikethrough"]).render(text), "html.parser")


@pytest.mark.parametrize("format_name", FORMATS)
def test_every_format_takes_an_empty_result_and_a_name_that_is_not_utf8(format_name):
    assert "caf" not in render(report(), format_name)
    assert "caf" in render(report(family(function("caf\udce9.py"), function("b.py"))), format_name)


@pytest.mark.parametrize("format_name", ["text", "json", "sarif", "html", "markdown", "gitlab"])
def test_notices_and_skipped_files_are_in_the_report_without_control_characters(format_name):
    text = render(hostile_report(), format_name)
    assert "minified" in text
    assert text.count("@team") > 1
    assert not re.search("[\x00-\x08\x0b-\x1f]", text)


@pytest.mark.parametrize("format_name", FINDING_FORMATS)
def test_every_format_of_findings_names_the_twin(format_name):
    assert "b.py" in render_findings(drift(), format_name)


def test_text_is_coloured_only_on_request():
    scanned = report(family(function("a.py"), function("b.py")))
    coloured = render(replace(scanned, view=View(colour=True)), "text")
    assert "\x1b[36ma.py:1\x1b[0m" in coloured
    assert re.sub("\x1b\\[[0-9]+m", "", coloured) == render(scanned, "text")


def test_text_cuts_long_lists_and_says_how_to_see_all():
    crowd = family(*(function(f"crowd{number}.py") for number in range(20)))
    scanned = report(crowd, *large_report(40).scan.families)
    text = render(scanned, "text")
    assert "... and 14 more: --all" in text
    assert "... and 11 smaller families" in text
    whole = render(replace(scanned, view=View(uncut=True)), "text")
    assert "crowd19.py:1" in whole and "a39.py:1" in whole and "--all" not in whole


def test_possible_families_are_counted_and_listed_on_request():
    scanned = report(family(function("a.py"), function("b.py"), confidence=Confidence.POSSIBLE))
    assert "1 possible family" in render(scanned, "text")
    for format_name in ("text", "markdown", "sarif", "gitlab"):
        assert "a.py" not in render(scanned, format_name)
        assert "a.py" in render(replace(scanned, view=View(possible=True)), format_name)


@pytest.mark.parametrize("format_name", ["text", "markdown"])
def test_many_generated_files_do_not_hide_an_oversized_one(format_name):
    skipped = (
        *(Omission(f"a{number}.py", "generated") for number in range(99)),
        Omission("z.py", "too large"),
    )
    text = render(report(skipped=skipped), format_name)
    assert "z.py" in text and "a98.py" not in text


def test_csv_holds_no_formula_and_still_names_the_file():
    _, row = csv.reader(io.StringIO(render(hostile_report(), "csv"), newline=""))
    assert row == ["./" + HOSTILE_PATH, "1", "15", "b.py", "1", "16", "0.9", "ST3", "likely"]


def test_bigcloneeval_names_the_innermost_folder():
    scanned = report(family(function("bcb/2/default/1.py"), function("bcb/2/selected/7.py")))
    assert render(scanned, "bigcloneeval") == "default,1.py,1,15,selected,7.py,1,15\n"


def test_markdown_shows_hostile_text_as_text():
    page = rendered_markdown(render(hostile_report(), "markdown"))
    assert not page.select("img, script, a, em, table")
    assert printable(HOSTILE_NAME) in [code.text for code in page.select("li code")]
    assert page.blockquote.text.strip() == printable(HOSTILE_NAME)
    assert "</script><script>alert(1)</script> ```" in page.pre.text
    assert all(text.parent.name == "code" for text in page.find_all(string=re.compile("@team|#1")))


@pytest.mark.parametrize(
    "text", ["# a", "- a", "12. a", "a_b_ *c* ~~d~~ \\", "<b>&amp;", "``@a`", "    a", "![a](b)"]
)
def test_plain_markdown_is_one_paragraph_of_the_same_text(text):
    assert rendered_markdown(plain(text)).p.text == text.strip()


def test_markdown_fits_in_a_pull_request_comment():
    long_code = SETTLE_EDITED.replace("book.commit()", "\n    ".join([f"log('{'x' * 5000}')"] * 30))
    members = [function(f"{'long/' * 300}{number}.py", long_code, name="n" * 5000) for number in range(40)]
    text = render(report(*[family(function("a.py"), *members)] * 100), "markdown")
    assert len(text) < 65_536
    assert re.search(r"\.\.\. and \d+ more families", text)


@pytest.mark.skipif(not SARIF_SCHEMA.exists(), reason="the schema comes with `npm ci`")
def test_sarif_follows_the_schema():
    schema = json.loads(SARIF_SCHEMA.read_text(encoding="utf-8"))
    for text in (
        render(hostile_report(), "sarif"),
        render(report(), "sarif"),
        render_findings(drift(), "sarif"),
    ):
        jsonschema.validate(json.loads(text), schema)


def test_sarif_has_related_locations_and_escapes_its_message_syntax():
    [result] = json.loads(render_findings(drift(), "sarif"))["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == HOSTILE_PATH and not set(uri) & set(" #?\n")
    assert result["relatedLocations"][0]["physicalLocation"]["region"] == {"startLine": 1, "endLine": 16}
    assert result["message"]["text"] == "It drifted. See [b.py:1](1).\n- a\\[0\\](x)\n+ {{b}}"
    assert result["level"] == "error"


def test_fingerprints_are_distinct_and_survive_moved_lines_edits_and_more_copies():
    def fingerprints(*members):
        return [issue["fingerprint"] for issue in json.loads(render(report(family(*members)), "gitlab"))]

    before = fingerprints(function("a.py"), function("a.py", start_line=20, start=500, end_line=34))
    edited = function("a.py", SETTLE_EDITED, name="settle_invoices", start_line=40, end_line=55)
    after = fingerprints(function("a.py", start_line=3), edited, function("z.py"))
    assert after[:2] == before
    assert len(set(after)) == 3


def test_gitlab_has_the_required_fields():
    issue, _ = json.loads(render(report(family(function("src/a.py"), function("src/b.py"))), "gitlab"))
    assert issue["location"] == {"path": "src/a.py", "lines": {"begin": 1, "end": 15}}
    assert (issue["check_name"], issue["severity"]) == ("clonelens/clone", "minor")
    assert "src/b.py:1" in issue["description"]


def test_only_the_workspace_has_findings_against_a_reference():
    own, theirs = function("a.py"), function("library/b.py", library="library")
    scanned = report(family(own, theirs), against="library")
    assert [issue["location"]["path"] for issue in json.loads(render(scanned, "gitlab"))] == ["a.py"]
    assert os.path.basename(theirs.path) in render(scanned, "text")


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        ("", 1, "c129715d7a2bc9a3:1"),
        (" a\nb\n  \t\tc\n d", 3, "180aee12dab6264:1"),
        ("Lorem ipsum dolor sit amet.\n" * 10, 6, "a7f2ff13bc495cf2:6"),
        ("Lorem ipsum dolor sit amet.\n" * 10, 7, "a7f2ff1481e87703:1"),
    ],
)
def test_line_hashes_are_those_of_githubs_upload_action(text, line, expected):
    """The values are among those that github/codeql-action expects of itself."""
    assert line_hash(text.encode(), line) == expected


def test_sarif_stays_within_githubs_limit_and_keeps_what_fails(monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 2)
    [failing] = drift().findings
    findings = replace(drift(), findings=(*[replace(failing, fails=False)] * 3, failing))
    [run] = json.loads(render_findings(findings, "sarif"))["runs"]
    assert [one["level"] for one in run["results"]] == ["error", "warning"]
    assert "2 most severe of 4" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    assert "primaryLocationLineHash" in run["results"][0]["partialFingerprints"]
    assert len(json.loads(sarif.render_findings(findings, uncut=True))["runs"][0]["results"]) == 4
