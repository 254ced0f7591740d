"""The process that parses. A grammar that crashes or hangs ends only this.

It answers each source of a request in turn, and ends when its input closes, so it cannot outlive its parent.
Given a language as its argument, it only shows whether that language can be parsed at all.
"""

import os
import signal
import sys
from importlib import import_module
from queue import SimpleQueue
from threading import Thread
from typing import IO

import msgspec
from msgspec.structs import replace

from clonelens.core.pipes import own_pipes, receive, send

# Exit codes. Where there are no signals, the first is what `faulthandler` gives.
if sys.platform == "win32":
    EXIT_OVERDUE = 1
else:
    EXIT_OVERDUE = -signal.SIGPROF
EXIT_NO_MEMORY = 71
_EXIT_FAILED = 70


class Source(msgspec.Struct, frozen=True, array_like=True):
    """The bytes of a file or a buffer."""

    content: bytes
    language: str
    is_snippet: bool = False
    wants_faults: bool = False


def trial_source(language: str) -> Source:
    """It is not in UTF-8, so that it needs all that any file may need."""
    return Source(b'x = "\xe9";', language)


def serve() -> None:
    """A request is a list of sources, each with the seconds that it may take."""
    incoming, answers = own_pipes()
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    import gc

    import_module("clonelens.syntax.extract")
    import_module("clonelens.syntax.seeding")
    import_module("clonelens.syntax.counting")
    gc.freeze()
    gc.set_threshold(100_000)
    while True:
        for source, seconds in msgspec.msgpack.decode(requests.get(), type=list[tuple[Source, float]]):
            _end_after(seconds)
            answer = _answer(source)
            _end_after(0)
            send(answers, answer)


def _listen(incoming: IO[bytes], requests: SimpleQueue[bytes]) -> None:
    """On a thread of its own, to notice the parent's end while a grammar is busy."""
    code = 0
    try:
        while request := receive(incoming):
            requests.put(request)
    except MemoryError:
        code = EXIT_NO_MEMORY
    finally:
        os._exit(code)


def _answer(source: Source) -> bytes:
    from clonelens.core.fragments import ParsedFile
    from clonelens.core.text import decode
    from clonelens.syntax.counting import with_census
    from clonelens.syntax.extract import extract, extract_snippet
    from clonelens.syntax.faults import count_faults
    from clonelens.syntax.seeding import with_seeds

    if source.wants_faults:
        return msgspec.msgpack.encode(ParsedFile(faults=count_faults(source.content, source.language)))
    read = extract_snippet if source.is_snippet else extract
    parsed = with_census(with_seeds(read(decode(source.content), source.language)))
    if parsed.file.text == source.content:  # The asker has it, and the cache need not.
        parsed = replace(parsed, file=replace(parsed.file, text=b""))
    return msgspec.msgpack.encode(parsed)


def _end_after(seconds: float) -> None:
    """Needs no Python code to run. It counts processor time where it can, so a busy machine skips nothing."""
    if sys.platform == "win32":
        import faulthandler

        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would land in the workspace.
    if len(sys.argv) > 1:
        _answer(trial_source(sys.argv[1]))
        return
    try:
        serve()
    except MemoryError:
        os._exit(EXIT_NO_MEMORY)
    finally:
        os._exit(_EXIT_FAILED)


if __name__ == "__main__":
    _main()
