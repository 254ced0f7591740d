"""Follows the editor's settings as they change."""

from lsprotocol import types

from clonelens.core.errors import CloneLensError
from clonelens.lsp.options import SECTION, read_options
from clonelens.lsp.server import Server


def apply_options(server: Server, layer: str, values: object) -> None:
    """Bad ones get one message, and the last good ones stay in force."""
    if values == server.option_layers[layer]:
        return
    server.option_layers[layer] = values
    try:
        options = read_options(*server.option_layers.values())
    except CloneLensError as error:
        server.say(f"clonelens: {error}", types.MessageType.Error)
        return
    if options != server.options:
        server.options = options
        if server.worker:
            server.set_up()
            server.show_again()


def configuration_changed(server: Server, params: types.DidChangeConfigurationParams) -> None:
    """Some clients send the settings along, and others only say that they changed."""
    if server.can("workspace.configuration") and not (
        isinstance(params.settings, dict) and SECTION in params.settings
    ):
        server.spawn(fetch_options(server))
    else:
        apply_options(server, "configured", params.settings)


async def fetch_options(server: Server) -> None:
    request = types.ConfigurationParams([types.ConfigurationItem(section=SECTION)])
    if answer := await server.workspace_configuration_async(request):
        apply_options(server, "configured", answer[0])
