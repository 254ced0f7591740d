"""What front ends may know of the parser's processes and their health."""

from contextlib import closing

from clonelens.engine.parsing.parser import syntax_version as syntax_version
from clonelens.engine.parsing.supervisor import Failure, Supervisor
from clonelens.syntax.languages import WITH_GRAMMAR
from clonelens.syntax.screening import TOO_DEEP

# The reasons for skipping a file that the parser could not cope with.
PARSER_FAULTS = (*(failure.value for failure in Failure), TOO_DEEP)


def check_grammars() -> None:
    """Raises an error that names the first one that cannot be loaded."""
    with closing(Supervisor()) as supervisor:
        for language in (*WITH_GRAMMAR, "shell"):  # That one stands for all that Pygments reads.
            supervisor.require(language)
