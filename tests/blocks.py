"""A block in several languages, and unrelated functions to put it in."""

import textwrap

from clonelens.engine.engine import Engine
from tests.support import PARSE_HEADERS, SETTLE, SHORTEST_PATH, write

RETRY = """\
attempts = 0
while attempts < limit:
    reply = client.send(request, timeout=delay)
    if reply.status < 500 and reply.body:
        metrics.count("sent", reply.size)
        break
    log.warning("retrying after %s", reply.status)
    clock.sleep(min(delay * 2, 30))
    attempts += 1
audit.record(request.id, attempts)
"""
RETRY_RENAMED = RETRY.replace("attempts", "tries").replace("reply", "answer").replace("30", "60")
RETRY_EDITED = RETRY_RENAMED.replace("    clock.sleep", "    cache.drop(request)\n    clock.sleep")
HOSTS = (SETTLE, SHORTEST_PATH, PARSE_HEADERS)


def inside(host, block=RETRY):
    """The block stands on the lines from 3 on."""
    lines = host.splitlines(keepends=True)
    return "".join([*lines[:2], textwrap.indent(block, "    "), *lines[2:]])


def likely_families(project, files, **flags):
    """Of some files, as `kind path:lines` for each member."""
    write(project, files)
    with Engine([project], flags) as engine:
        engine.load()
        return [
            [
                f"{one.kind} {one.path.rpartition('/')[2]}:{one.start_line}-{one.end_line}"
                for one in family.members
            ]
            for family in engine.families()
            if family.confidence == "likely"
        ]


BRACED = """\
{declare} attempts = 0{end}
while (attempts < limit) {{
  {declare} reply = client.send(request, delay){end}
  if (reply.status < 500 && reply.ready) {{
    metrics.count("sent", reply.size){end}
    break{end}
  }}
  log.warning("retrying after", reply.status){end}
  clock.sleep(min(delay * 2, 30)){end}
  attempts += 1{end}
}}
audit.record(request.id, attempts){end}
"""
_FILLERS = (
    ["stock.load(shelf, 1)", "prices.fetch(region)", "cart.merge(guest, user)", "totals.round(2)"],
    ["width = frame.left + 4", "paint(canvas)", "height = width * ratio - 1", "flip(canvas, true)"],
)
# The extension, the function around some statements, the word that declares, and what ends a statement.
LANGUAGES = {
    "c": ("void NAME(int limit) {\nBODY}\n", "int", ";"),
    "cpp": ("void A::NAME(int limit) {\nBODY}\n", "auto", ";"),
    "cs": ("class A { void NAME(int limit) {\nBODY} }\n", "var", ";"),
    "go": ("package p; func NAME(limit int) {\nBODY}\n", "var", ""),
    "java": ("class A { void NAME(int limit) {\nBODY} }\n", "var", ";"),
    "js": ("function NAME(limit) {\nBODY}\n", "let", ";"),
    "kt": ("fun NAME(limit: Int) {\nBODY}\n", "var", ""),
    "rs": ("fn NAME(limit: u8) {\nBODY}\n", "let", ";"),
    "swift": ("func NAME(limit: Int) {\nBODY}\n", "var", ""),
    "ts": ("function NAME(limit: number) {\nBODY}\n", "let", ";"),
}


def braced_files(extension):
    """Two files whose lines 10 to 21 are the block, the second with another name in it."""
    function, declare, end = LANGUAGES[extension]
    block = BRACED.format(declare=declare, end=end).replace("while", "for" if extension == "go" else "while")
    files = {}
    for name, filler, text in zip("ab", _FILLERS, (block, block.replace("attempts", "tries")), strict=True):
        before, after = (
            "".join(f"{line}{end}\n" for line in lines) for lines in (filler * 2, filler[::-1] * 2)
        )
        files[f"{name}.{extension}"] = function.replace("NAME", name).replace("BODY", before + text + after)
    return files
