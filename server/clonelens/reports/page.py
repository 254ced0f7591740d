"""The shell of every HTML page: one offline file, light and dark, that can load nothing from elsewhere."""

import html
import os
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from clonelens import __version__
from clonelens.core.escaping import printable
from clonelens.core.files import shown_path
from clonelens.workspace.checkout import checkout_of
from clonelens.workspace.git import git_answer


def page(title: str, body: str, style: str = "", script: str = "") -> str:
    """A document around `body`, which is HTML. Only this style and this script may apply, by their hashes."""
    style = asset("page.css") + style
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="clonelens {__version__}">
<title>{escape(title)}</title>
<style>{style}</style>
</head>
<body>
<main>
<h1>{escape(title)}</h1>
{body}
</main>
{f'<script type="module">{script}</script>' if script else ""}
</body>
</html>
"""


def project_name(folder: str, ref: str = "HEAD") -> str:
    """`shop at commit 1a2b3c4`, or a folder's name alone."""
    checkout = checkout_of(folder) if os.path.isdir(folder) else None
    name = shown_path(folder, os.path.dirname(checkout or folder))
    commit = checkout and git_answer(checkout, "rev-parse", "--short", "--verify", "--quiet", ref)
    return f"{name} at commit {commit}" if commit else name


def escape(text: object) -> str:
    """One line of text, for an element or a quoted attribute."""
    return html.escape(printable(str(text)))


def table(headers: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    head = "".join(f'<th scope="col">{escape(header)}</th>' for header in headers)
    body = "\n".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in rows)
    return f'<div class="scrolls"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def tiles(figures: Iterable[tuple[object, str]]) -> str:
    """Headline figures side by side, each a value and its label."""
    items = "".join(f"<li><strong>{escape(value)}</strong> {escape(label)}</li>" for value, label in figures)
    return f'<ul class="tiles">{items}</ul>'


def asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
