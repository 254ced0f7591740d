"""An editor that names files by their path in the project."""

import re
import sys

from scripts.editor_client import Editor

COMMAND = [sys.executable, "-P", "-m", "clonelens", "lsp", "--stdio"]
PLAIN = {"window": {"showDocument": {"support": True}, "showMessage": {}}}
FILE_EVENTS = PLAIN | {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}
# Both Java and JavaScript.
BRACED_BODY = """{
    var removed = 0;
    for (var i = rows.size() - 1; i >= 0; i--) {
        var row = rows.get(i);
        if (row.isLocked() || row.age() < limit) {
            continue;
        }
        archive.store(row.key(), row.value(), clock.now());
        rows.remove(i);
        removed += row.weight() * 2;
    }
    log.info("removed", removed);
    return removed;
}
"""


def span(line, character=0, end_line=None, end_character=None):
    end = {"line": line if end_line is None else end_line, "character": character}
    if end_character is not None:
        end["character"] = end_character
    return {"start": {"line": line, "character": character}, "end": end}


def server_after(code):
    """The command for a server in which some code has run first."""
    return [
        sys.executable,
        "-P",
        "-c",
        f"{code}\nimport sys, clonelens.cli.main as m; sys.exit(m.main(['lsp']))",
    ]


class Driver(Editor):
    def uri(self, name):
        return name if ":" in name else (self.root / name).as_uri()

    def show(self, name, text=None, language="python"):
        self.open(
            self.uri(name), (self.root / name).read_bytes().decode() if text is None else text, language
        )

    def edit(self, name, text):
        self.change(self.uri(name), text)

    def pushed(self, name, count=None, code="clone"):
        """Waits for the diagnostics of the document's latest version, and for so many of them."""
        uri = self.uri(name)

        def found():
            params = self.diagnostics.get(uri)
            if not params or params.get("version") != self.versions.get(uri):
                return None
            items = [one for one in params["diagnostics"] if one["code"] == code]
            return count in (None, len(items)) and (items,)

        return self.until(found)[0]

    def twins(self, name, *expected):
        """Waits until the document's only clone has its twins in exactly these files."""

        def linked():
            items = self.diagnostics.get(self.uri(name), {}).get("diagnostics", [])
            return sorted(twin["location"]["uri"] for one in items for twin in one["relatedInformation"])

        self.until(lambda: linked() == sorted(map(self.uri, expected)))

    def run(self, command, **more):
        return self.request(
            "workspace/executeCommand",
            {"command": command["command"], "arguments": command.get("arguments", [])} | more,
        )

    def lenses(self, name):
        """Their commands, but for the one that opens the plan."""
        found = (one["command"] for one in self.about("codeLens", self.uri(name)))
        return [command for command in found if command["command"] != "clonelens.explain"]

    def actions(self, name, selection, **context):
        context = {"diagnostics": []} | context
        found = self.about("codeAction", self.uri(name), range=selection, context=context)
        return {action["title"]: action for action in found}

    def next(self, method):
        """Takes the oldest message of a kind."""
        return self.until(lambda: self.received.get(method)).pop(0)


def edited(text, edits):
    """A text after some of the protocol's edits. Columns count characters."""
    starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text)), len(text)]

    def offset(position):
        return starts[position["line"]] + position["character"]

    for edit in sorted(edits, key=lambda edit: offset(edit["range"]["start"]))[::-1]:
        text = text[: offset(edit["range"]["start"])] + edit["newText"] + text[offset(edit["range"]["end"]) :]
    return text
