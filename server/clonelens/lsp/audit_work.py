"""The audit as a helper process does it for the editor. It imports nothing of the protocol."""

import traceback
from collections.abc import Callable, Sequence

from msgspec import Struct

from clonelens.audit.audit import AuditFinding, audit
from clonelens.audit.output import headline, listed
from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import ParsedFile
from clonelens.core.helpers import Say
from clonelens.core.progress import Observer
from clonelens.engine.engine import Engine
from clonelens.live.messages import Document, Step
from clonelens.workspace.discovery import top_folder


class Outcome(Struct, frozen=True):
    """The likely findings, and the `files` that they and their twins are in."""

    headline: str
    notices: tuple[str, ...]
    findings: list[AuditFinding]
    files: dict[str, ParsedFile]


def run(opening: Callable[[Observer], Engine], buffers: Sequence[Document], say: Say) -> None:
    """Says each `Step`, and then the `Outcome` or an error."""
    try:
        say(_outcome(opening(_Telling(say)), buffers))
    except (CloneLensError, OSError) as error:
        say(CloneLensError(str(error)))
    except Exception:
        say(RuntimeError(traceback.format_exc()))


def _outcome(engine: Engine, buffers: Sequence[Document]) -> Outcome:
    with engine:
        engine.update(engine.roots)
        for buffer in buffers:
            engine.set_buffers({buffer.path: buffer.text}, buffer.language)
        result = audit(engine, base=top_folder(engine.roots))
        findings = listed(result, with_possible=False)
        paths = {one.path for finding in findings for one in (finding.fragment, *finding.twins)}
        files = {path: parsed for path in paths if (parsed := engine.file(path))}
        return Outcome(headline(result), result.notices, findings, files)


class _Telling(Observer):
    def __init__(self, say: Say) -> None:
        self._say = say

    def progress(self, stage: str, done: int, total: int) -> None:
        self._say(Step(stage, done, total))
