import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from clonelens.core.escaping import printable
from clonelens.core.results import CloneType, Confidence
from clonelens.reports.findings import findings_of, render_findings
from clonelens.reports.report import render
from tests.reports.samples import HOSTILE_NAME, family, function, hostile_report, large_report, report
from tests.support import SETTLE, SETTLE_EDITED, SETTLE_RENAMED

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
expect.set_options(timeout=30_000)

GO = "func total(xs []int) int {\n\tsum := 0\n\tfor _, x := range xs {\n\t\tsum += x\n\t}\n\treturn sum\n}\n"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and fails on any error, dialog, policy violation or request for another file."""
    page = browser.new_page(offline=True)
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def opened(html, script=""):
        (tmp_path / "report.html").write_text(html, encoding="utf-8")
        page.add_init_script(script)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield opened
    page.close()
    assert problems == []


def mixed():
    return report(
        family(
            function("app/a.py"), function("app/b.py", SETTLE_EDITED), function("app/c.py", SETTLE_RENAMED)
        ),
        family(
            function("lib/x_linux.go", GO, "go"), function("lib/x_darwin.go", GO, "go"), type=CloneType.T1
        ),
        family(function("old/d.py"), function("old/e.py"), confidence=Confidence.POSSIBLE),
    )


def test_renames_are_marked_apart_from_real_differences(show):
    entry = show(render(mixed(), "html")).locator(".entry").first
    entry.get_by_role("radio").nth(1).check()
    assert (
        "".join(entry.locator("tr.changed ins").all_text_contents()) == 'logger.info("paid %s", bill.number)'
    )
    assert {"ledger", "book"} < set(entry.locator(".code mark").all_text_contents())
    entry.get_by_role("radio").nth(2).check()
    expect(entry.locator(".renames")).to_contain_text("amount → due")
    expect(entry.locator("tr.changed")).to_have_count(0)


def test_marks_stay_on_their_tokens_after_an_emoji(show):
    original = SETTLE.replace('memo="settlement"', 'memo="🎉", retries=1')
    scanned = report(family(function("a.py", original), function("b.py", original.replace("=1", "=22"))))
    expect(show(render(scanned, "html")).locator(".code ins")).to_have_text("22")


def test_long_equal_stretches_are_folded(show):
    long = SETTLE.replace("    ledger.commit()\n", "    ledger.commit()\n" * 60)
    page = show(render(report(family(function("a.py", long), function("b.py", long))), "html"))
    page.get_by_role("button", name="lines with no real difference").click()
    assert page.locator(".line.left").all_text_contents() == [str(line) for line in range(1, 75)]


def test_filters(show):
    page = show(render(mixed(), "html"))
    ranks = page.locator(".rank")
    for label, value, rank in (
        ("Language", "go", "2"),
        ("Type", "identical", "2"),
        ("Confidence", "possible", "3"),
    ):
        page.get_by_role("combobox", name=label).select_option(value)
        expect(ranks).to_have_text([rank])
        page.get_by_role("combobox", name=label).select_option("")
    page.get_by_label("Deliberate patterns").uncheck()
    expect(ranks).to_have_text(["1", "3"])
    page.get_by_label("Path or name").fill("OLD/")
    expect(ranks).to_have_text(["3"])


def test_the_picture_of_folders_narrows_the_list(show):
    page = show(render(mixed(), "html"))
    expect(page.locator(".tiles")).to_contain_text("of the compared code is copied")
    page.get_by_role("button", name="lib/: 14 lines, 7%").click()
    expect(page.locator(".rank")).to_have_text(["2"])
    page.get_by_role("button", name="All files").click()
    expect(page.locator(".rank")).to_have_count(3)


def test_hostile_text_stays_text(show):
    for html in (render(hostile_report(), "html"), render_findings(findings_of(hostile_report()), "html")):
        page = show(html)
        expect(page.locator(".code").first).to_contain_text("</script><script>alert(1)</script>")
        expect(page.locator(".code").first).to_contain_text(printable(HOSTILE_NAME))
        expect(page.locator("img")).to_have_count(0)


def test_a_location_opens_in_the_editor(show):
    api = "window.sent = []; window.acquireVsCodeApi = () => ({postMessage: (message) => sent.push(message)})"
    page = show(render(mixed(), "html"), api)
    page.get_by_role("link", name="app/b.py:1").first.click()
    assert page.evaluate("sent") == [{"type": "open", "path": "app/b.py", "line": 1}]


def test_an_empty_report_follows_the_system_theme_or_else_the_editor(show):
    page = show(render(report(), "html"))
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.evaluate("document.body.className = 'vscode-light'")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_ten_thousand_families_make_a_small_page_that_the_keyboard_reaches(show):
    page = show(render(large_report(10_000), "html"))
    expect(page.get_by_role("status")).to_have_text("10,000 of 10,000 families")
    assert page.locator("*").count() < 2000
    page.get_by_role("button", name="Smaller ones").click()
    expect(page.locator("#shown")).to_contain_text("31 to 60")
    for key in ["j"] * 52 + ["k"]:
        page.keyboard.press(key)
    expect(page.locator(":focus .rank")).to_have_text("51")
    page.keyboard.type("/f9900_\n\n")
    expect(page.locator(".entry[open] tr.changed")).to_contain_text("logger.info")
