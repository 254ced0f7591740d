import os
from contextlib import ExitStack

import pytest

from tests.gate.conftest import Repository
from tests.lsp.driver import COMMAND, PLAIN, Driver
from tests.support import write


@pytest.fixture
def start(project):
    """Writes files, and starts a real server on them."""
    with ExitStack() as running:

        def start(files=None, capabilities=PLAIN, folders=("",), command=COMMAND, answers=None, **more):
            write(project, files or {})
            options = {"profile": "fast"} | more.pop("options", {})
            editor = running.enter_context(Driver(command, project, os.environ | more.pop("environment", {})))
            editor.root = project
            editor.answers |= answers or {}
            uris = [editor.uri(folder) for folder in folders]
            result = editor.initialize(uris, capabilities, initializationOptions=options, **more)
            editor.capabilities = result["capabilities"]
            return editor

        yield start


@pytest.fixture
def repository(project, capfd):
    return Repository(project, capfd)
