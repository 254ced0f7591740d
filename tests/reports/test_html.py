import shutil
from contextlib import closing
from functools import cache

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

from clonelens.core.escaping import printable
from clonelens.core.results import CloneType, Confidence, Omission, Totals
from clonelens.reports.findings import findings_of, render_findings
from clonelens.reports.report import View, render
from tests.reports.samples import HOSTILE_NAME, family, function, hostile_report, large_report, report
from tests.support import SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
DESKTOP, PHONE = 1280, 390
expect.set_options(timeout=30_000)

GO = "func total(xs []int) int {\n\tsum := 0\n\tfor _, x := range xs {\n\t\tsum += x\n\t}\n\treturn sum\n}\n"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    path = CHROMIUM if request.param == "chromium" else FIREFOX
    if not path:
        pytest.skip(f"needs {request.param} on PATH")
    with sync_playwright() as playwright:
        channel = {"channel": "moz-firefox"} if request.param == "firefox" else {}
        with closing(getattr(playwright, request.param).launch(executable_path=path, **channel)) as launched:
            yield launched


@pytest.fixture(params=[DESKTOP, PHONE])
def show(browser, tmp_path, request):
    """Opens a page. An error, a dialog, a policy violation, another request or a page too wide fails."""
    page = browser.new_page(viewport={"width": request.param, "height": 800})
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
    width = page.evaluate("document.documentElement.scrollWidth")
    page.close()
    assert problems == [] and width <= request.param


def mixed():
    return report(
        family(
            function("app/a.py"), function("app/b.py", SETTLE_EDITED), function("app/c.py", SETTLE_RENAMED)
        ),
        family(
            function("lib/x_linux.go", GO, "go"), function("lib/x_darwin.go", GO, "go"), type=CloneType.T1
        ),
        family(function("old/d.py"), function("old/e.py", SETTLE_RENAMED), confidence=Confidence.POSSIBLE),
    )


def test_renames_are_marked_apart_from_real_differences(show):
    entry = show(render(mixed(), "html")).locator(".entry").first
    entry.get_by_role("radio").nth(1).check()
    entry.get_by_label("Left side").select_option(index=0)
    entry.get_by_label("Right side").select_option(index=1)
    assert 'logger.info("paid %s", bill.number)' in "".join(entry.locator("ins").all_text_contents())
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
    expect(page.locator(".entry tr:focus")).to_have_count(1)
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
    if page.context.browser.browser_type.name == "chromium":  # Firefox cannot be told to pretend.
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.evaluate("document.body.className = 'vscode-dark'")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.evaluate("document.body.className = 'vscode-light'")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


@cache
def large_page():
    return render(large_report(10_000), "html")


def test_ten_thousand_families_make_a_small_page_that_the_keyboard_reaches(show):
    page = show(large_page())
    expect(page.get_by_role("status")).to_have_text("10,000 of 10,000 families")
    assert page.locator("*").count() < 2000
    page.get_by_role("button", name="Smaller ones").click()
    expect(page.locator("#shown")).to_contain_text("31 to 60")
    for key in ["j"] * 52 + ["k"]:
        page.keyboard.press(key)
    expect(page.locator(":focus .rank")).to_have_text("51")
    page.keyboard.type("/f9900_\n\n")
    expect(page.locator(".entry[open] .code")).to_contain_text("logger.info")


def variants():
    """Nine families, so that none is open at first. The last has two pairs of identical members."""
    texts = [SETTLE, SETTLE_EDITED, SETTLE.replace("0.015", "0.5"), SETTLE_EDITED, SETTLE_RENAMED]
    names = ["mysql", "oracle", "sqlite", "postgis", "other"]
    last = family(*(function(f"db/{name}.py", text) for name, text in zip(names, texts, strict=True)))
    return report(*large_report(8).scan.families, last)


def sides(page):
    return page.locator(".entry[open] .code th .place")


def test_no_mark_is_ever_folded_away(show):
    options = "".join(f"    option{number}: int = 0,\n" for number in range(80))
    text = SETTLE.replace("(invoices, ledger, today)", f"(\n    invoices, ledger, today,\n{options})")
    other = text.replace("option20: int", "option20: str").replace("option40", "renamed")
    page = show(render(report(family(function("a.py", text), function("b.py", other))), "html"))
    expect(page.locator(".fold")).to_have_count(1)
    expect(page.locator(".code :is(ins, .right mark)")).to_have_text(["str", "renamed"])


def test_a_filter_leads_to_its_member_beside_the_closest_twin_and_can_be_cleared(show):
    page = show(render(variants(), "html"))
    page.get_by_label("Path or name").fill("pay_  ORACLE")
    expect(page.locator(".path")).to_contain_text("db/oracle.py")
    page.locator(".entry summary").click()
    expect(sides(page)).to_have_text(["db/oracle.py:1", "db/postgis.py:1"])
    expect(page.locator(".opened .bar strong")).to_have_text("identical")
    page.get_by_role("button", name="Clear filters").click()
    expect(page.get_by_role("status")).to_have_text("9 of 9 families")


def test_any_two_members_can_be_compared_and_the_address_keeps_the_place(show):
    page = show(render(variants(), "html"))
    page.get_by_role("combobox", name="Type").select_option("edited")
    page.locator(".entry summary").last.click()
    page.get_by_label("Right side").select_option(index=4)
    page.get_by_label("Left side").select_option(index=2)
    page.locator(".plan summary").click()
    page.reload()
    expect(sides(page)).to_have_text(["db/sqlite.py:1", "db/other.py:1"])
    expect(page.locator(".code del", has_text="0.5")).to_have_count(1)
    expect(page.locator(".plan[open] .values").last).to_contain_text("0.015")
    page.get_by_role("combobox", name="Type").select_option("identical")
    expect(page.get_by_role("status")).to_have_text("7 of 9 families")
    page.evaluate("history.back()")
    expect(page.get_by_role("combobox", name="Type")).to_have_value("edited")
    expect(sides(page)).to_have_text(["db/sqlite.py:1", "db/other.py:1"])
    page.evaluate("history.back()")
    expect(page.locator(".entry[open]")).to_have_count(0)
    page.evaluate("location.hash = 'family=settle_invoices&left=99&type=odd&folder=gone/'")
    expect(sides(page).first).to_have_text("db/mysql.py:1")


def test_the_keys_go_on_from_a_click_in_the_code(show):
    page = show(render(variants(), "html"))
    page.locator(".entry > summary").nth(2).click()
    page.locator(".code td.left").nth(3).click()
    page.keyboard.press("j")
    expect(page.locator(":focus .rank")).to_have_text("4")


def test_code_has_room_and_a_long_path_keeps_its_file_name(show):
    folder = "/".join(["a_rather_long_folder_name"] * 9)
    members = function(f"{folder}/billing.py", name="x" * 200), function(f"{folder}/b.py", SETTLE_EDITED)
    page = show(render(report(family(*members)), "html"))
    name, path = page.locator(".path > span").nth(1), page.locator(".path").bounding_box()
    assert name.evaluate("one => one.scrollWidth <= one.clientWidth") and name.text_content() == "billing.py"
    assert name.bounding_box()["x"] + name.bounding_box()["width"] <= path["x"] + path["width"] + 1
    assert page.locator(".code td.left:not(.line)").first.bounding_box()["width"] > 300
    page.locator(".plan summary").click()
    page.locator("#treemap button").first.click()


def test_it_opens_with_the_headline_and_gives_no_share_of_nothing(show):
    nothing = report(skipped=(Omission("/big.js", "minified"),))
    page = show(render(replace(nothing, scan=replace(nothing.scan, totals=Totals())), "html"))
    expect(page.locator("h1 + p")).to_have_text("Nothing was compared: every source file was skipped.")
    expect(page.locator("h1")).to_contain_text("workspace")
    assert "%" not in page.locator("main").inner_text()


def test_passed_and_failed_look_apart_and_a_weak_match_is_no_clone(show):
    found = replace(findings_of(mixed()), is_verdict=True)
    page = show(render_findings(found, "html"))
    passed = page.locator(".headline").evaluate("one => getComputedStyle(one).color")
    failing = (*found.findings[:-1], replace(found.findings[-1], fails=True))
    page = show(render_findings(replace(found, findings=failing), "html"))
    expect(page.locator(".headline")).not_to_have_css("color", passed)
    expect(page.locator(".badge:is(.failed, .passed)")).to_have_text(["fails", *["does not fail"] * 4])
    weak = report(family(function("a.py"), function("b.py", SHORTEST_PATH), confidence=Confidence.POSSIBLE))
    page = show(render_findings(findings_of(replace(weak, view=View(possible=True))), "html"))
    expect(page.locator(".opened > p").first).to_contain_text("resembles")
    assert not {"clone", "copy"} & set(page.locator("#entries").inner_text().split())


def test_the_side_of_the_library_is_marked(show):
    members = function("a.py"), function("lib/b.py", SETTLE_EDITED, library="lib")
    page = show(render(report(family(*members), against="lib"), "html"))
    expect(page.locator(".code th").last.locator(".library")).to_have_count(1)
    expect(page.locator(".code th").first.locator(".library")).to_have_count(0)
