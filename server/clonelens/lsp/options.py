"""The settings that belong to the editor. Those of the project come from its settings file."""

from typing import Any, Literal

import msgspec

from clonelens.core.errors import CloneLensError

SECTION = "clonelens"


class Options(msgspec.Struct, frozen=True, rename="camel"):
    """`views` is set by a client that shows results itself, through the `clonelens/` messages."""

    severity: Literal["error", "warning", "information", "hint", "off"] = "warning"
    scope: Literal["open", "workspace"] = "open"
    code_lens: bool = True
    hover: bool = True
    drift: bool = True
    profile: Literal["fast", "default"] | None = None
    model_dir: str | None = None
    references: tuple[str, ...] = ()
    views: bool = False

    @property
    def flags(self) -> dict[str, Any]:
        """What overrides the project's settings, as a command's flags would."""
        chosen = {"profile": self.profile, "model_dir": self.model_dir}
        return {name: value for name, value in chosen.items() if value}


def read_options(*layers: object) -> Options:
    """Later layers win. Each may be wrapped in a `clonelens` section; null and "" mean not set."""
    values: dict[str, Any] = {}
    for layer in layers:
        section = layer.get(SECTION, layer) if isinstance(layer, dict) else None
        if isinstance(section, dict):
            values |= {name: value for name, value in section.items() if value not in (None, "", {})}
    try:
        return msgspec.convert(values, Options)
    except msgspec.ValidationError as error:
        raise CloneLensError(f"editor settings: {str(error).replace('`$.', f'`{SECTION}.')}") from error
