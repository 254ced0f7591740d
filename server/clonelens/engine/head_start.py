"""What a command can set going before it has imported the engine."""

from clonelens.core.files import cache_folder


def start_parsing_if_cold(is_due: bool = False) -> None:
    """Without a cache every file will be parsed. With one, a process might start for nothing.

    Parsing `is_due` all the same for a command that parses more than today's files.
    """
    if is_due or not any(cache_folder().glob("*.sqlite")):
        from clonelens.engine.parsing.supervisor import start_ahead

        start_ahead()
