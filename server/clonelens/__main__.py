import os
import sys

# `python -m` puts the working directory first on the import path, and that may be a hostile repository.
if not sys.flags.safe_path and sys.path[:1] == [os.getcwd()]:
    del sys.path[0]

from clonelens.cli.main import run

run()
