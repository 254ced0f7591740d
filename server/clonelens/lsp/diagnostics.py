"""One diagnostic on each cloned function's name or block's first line, and one on each that drifted."""

from lsprotocol import types

from clonelens.lsp import wording
from clonelens.lsp.options import Options
from clonelens.lsp.views import Annotations, CloneWarning, DriftHint

SOURCE = "clonelens"
_LINKED_TWINS = 10
_TWINS_ABOVE_HOVER = 3  # VS Code lists them in the hover, where more would push the diff out of sight.


def diagnostics_of(annotations: Annotations, options: Options) -> list[types.Diagnostic]:
    clones = [clone_diagnostic(clone, options) for clone in annotations.clones if options.severity != "off"]
    return clones + [drift_diagnostic(drift) for drift in annotations.drifts if options.drift]


def clone_diagnostic(clone: CloneWarning, options: Options) -> types.Diagnostic:
    return types.Diagnostic(
        range=clone.site.range,
        message=wording.warning(clone),
        severity=types.DiagnosticSeverity[options.severity.capitalize()],
        code="clone",
        source=SOURCE,
        related_information=[
            types.DiagnosticRelatedInformation(twin.site.location, wording.described(twin))
            for twin in clone.twins[: _TWINS_ABOVE_HOVER if options.views else _LINKED_TWINS]
        ],
    )


def drift_diagnostic(drift: DriftHint) -> types.Diagnostic:
    return types.Diagnostic(
        range=drift.site.range,
        message=wording.drift_message(drift),
        severity=types.DiagnosticSeverity.Information,
        code="drift",
        source=SOURCE,
        related_information=[
            types.DiagnosticRelatedInformation(site.location, f"{wording.title(site)} lacks the change")
            for site in drift.behind[:_LINKED_TWINS]
        ],
    )
