"""What each tool answers. The first line is the verdict, so that an answer that is cut still has it."""

import os
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from clonelens.core.errors import CloneLensError
from clonelens.core.escaping import printable
from clonelens.core.files import is_inside, shown_path
from clonelens.core.fragments import Fragment
from clonelens.core.progress import Observer
from clonelens.core.results import Pair
from clonelens.core.text import decode
from clonelens.core.words import is_prose
from clonelens.diff.side_by_side import compact_diff, differences
from clonelens.live.messages import Setup
from clonelens.live.workspace import Workspace
from clonelens.reports import wording
from clonelens.reports.hits import Hits, introduction, render_hits
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.more_languages import NOTEBOOK
from clonelens.workspace.checkout import checkout_of
from clonelens.workspace.discovery import top_folder

MOST_RESULTS = 10
_MOST_MEMBERS = 5
_DIFF_LINES = 6
_PROSE_HINT = "\nNote: That reads like a description, and find takes code. For words, call `search`."


def search(query: str, limit: int, workspace: Workspace) -> str:
    hits = workspace.search(query)[:limit]
    return render_hits(Hits(tuple(hits), notices=workspace.ranking_notices()), "text")


def find_place(place: tuple[str, int, int | None], limit: int, workspace: Workspace) -> str:
    function = workspace.engine.locate(*place)
    return _matches(function, workspace.find(function)[:limit], workspace)


def find_code(code: str, language: str, limit: int, workspace: Workspace) -> str:
    snippet = textwrap.dedent(decode(code.encode(errors="replace")))
    known = _language(language) if language else None
    function, pairs = workspace.engine.find_snippet(snippet, known, workspace.find)
    # It is only a hint, since SQL and shell commands read like prose too.
    return _matches(function, pairs[:limit], workspace) + (_PROSE_HINT if is_prose(snippet) else "")


def _language(name: str) -> str:
    """Agents write what they would on a Markdown fence, which is often an extension."""
    known, name = LANGUAGES.keys() - {NOTEBOOK}, name.strip().lower()
    if (language := name if name in known else language_of(f"code.{name}", b"")) and language in known:
        return language
    guess = "".join(f" try {one}," for one in get_close_matches(name, sorted(known), 1))
    raise CloneLensError(f"unknown language {name!r};{guess} give a file extension, or leave it out")


def scan(within: str | None, limit: int, workspace: Workspace) -> str:
    result, base = workspace.engine.scan(likely_only=True), os.getcwd()
    families, lines = list(result.families), [f"{wording.headline(result)} {wording.extent(result)}"]
    if within:
        families = [one for one in families if any(is_inside(copy.path, within) for copy in one.members)]
        lines.append(f"With a copy in {shown_path(within)}: {len(families):,}.")
    shown = families[:limit]
    for rank, (family, likeness) in enumerate(zip(shown, workspace.engine.likenesses(shown), strict=True), 1):
        lines += [
            "",
            f"{rank}. {wording.saving(family, None)}: {likeness}",
        ]
        members = sorted(family.members, key=lambda one: not (within and is_inside(one.path, within)))
        lines += [
            f"   {wording.location(one, base)}  {wording.title(one)}" for one in members[:_MOST_MEMBERS]
        ]
        if rest := members[_MOST_MEMBERS:]:
            lines.append(f"   ... and {len(rest):,} more")
    if smaller := families[limit:]:
        lines += [
            "",
            f"... and {wording.counted(len(smaller), 'smaller family')}: give a path to narrow down.",
        ]
    return _text(lines)


def audit(within: str | None, since: str | None, limit: int, workspace: Workspace) -> str:
    from clonelens.audit import audit as workflow
    from clonelens.audit.output import as_brief

    return as_brief(workflow.audit(workspace.engine, [within] if within else [], since), limit)


def explain(place: tuple[str, int], workspace: Workspace) -> str:
    from clonelens.plans import plan
    from clonelens.reports.plans import plan_text

    return plan_text(plan.explain(workspace.engine, place, likely_only=True))


def check(setup: Setup, base: str, observer: Observer) -> str:
    from clonelens.gate.check import Check
    from clonelens.gate.output import as_text

    texts = []
    for paths, flags in _by_checkout(setup):
        result = Check(paths, flags, observer, ("new", "drift"), advises_with_model=True).against_base(base)
        details = as_text(result, colour=False).replace(f"{printable(result.headline)}\n", "")
        texts.append(f"{printable(result.headline)}\n\n{details}".strip())
    return "\n\n".join(texts)


def _by_checkout(setup: Setup) -> Iterator[tuple[Sequence[str], dict[str, object]]]:
    """The roots in each, and flags that keep an engine on that whole checkout from reading anything else."""
    roots = defaultdict(list)
    for root in setup.roots:
        if checkout := checkout_of(top_folder([root])):
            roots[checkout].append(root)
    if not roots:
        raise CloneLensError("this needs a git repository, and the workspace is in none; call `scan` instead")
    for checkout, paths in roots.items():
        within = [shown_path(path, checkout) for path in paths]
        yield paths, setup.flags | {"within": within, "may_download": False}


def _matches(asked: Fragment, pairs: Sequence[Pair], workspace: Workspace) -> str:
    base, least = os.getcwd(), workspace.engine.faint_score
    copies = sum(pair.score >= least for pair in pairs)
    weaker = f", and {len(pairs) - copies} that may do the same job" if copies < len(pairs) else ""
    lines = [
        f"{wording.counted(copies, 'copy') if copies else 'No copies'} of {wording.title(asked)}{weaker}."
    ]
    for rank, pair in enumerate(pairs, 1):
        is_copy = pair.score >= least
        verdict = f"{pair.confidence} copy: {wording.likeness(pair)}" if is_copy else "no copy"
        lines += ["", f"{rank}. {wording.location(pair.b, base)}  {wording.title(pair.b)}  {verdict}"]
        diff = compact_diff(differences(pair.a, pair.b), _DIFF_LINES) if is_copy else []
        lines += [f"   {line}" for line in (*introduction(pair.b), *diff)]
    if copies:
        lines += ["", "Lines with - are in your code only, and those with + in the match only."]
    return _text([*lines, *(f"Note: {notice}" for notice in workspace.ranking_notices())])


def _text(lines: Sequence[str]) -> str:
    return "\n".join(map(printable, lines))
