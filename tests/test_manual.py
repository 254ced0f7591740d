"""The links of the manual lead somewhere, and none of its pages is an orphan."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

TOP = Path(__file__).parents[1]
PAGES = sorted(page for folder in (".", "docs", "models") for page in (TOP / folder).glob("*.md"))


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them."""
    tokens = tokens_of(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """The file and the anchor of each link or image within the repository."""
    for token in tokens_of(page):
        for child in token.children or ():
            if (address := child.attrs.get("href") or child.attrs.get("src")) and "://" not in address:
                path, _, anchor = address.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(TOP).as_posix())
def test_links_lead_to_files_and_headings(page):
    links = links_of(page)
    assert [(to, at) for to, at in links if not to.exists() or (at and at not in anchors_of(to))] == []


def test_every_page_and_image_is_linked():
    linked = {to for page in PAGES for to, _ in links_of(page) if to != page}
    assert {path.resolve() for path in (TOP / "docs").rglob("*.*")} <= linked
