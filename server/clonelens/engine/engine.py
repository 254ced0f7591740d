"""The one engine behind the editor, the scan, the gate and the evaluation. Front ends use nothing else."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace

from clonelens.core.cache import Cache, digest
from clonelens.core.errors import CloneLensError
from clonelens.core.files import cache_folder, read_text, shown_path
from clonelens.core.fragments import SNIPPET, Fragment, ParsedFile
from clonelens.core.progress import SILENT, Observer
from clonelens.core.results import Confidence, Family, Hit, Likeness, Link, Omission, Pair, Scan
from clonelens.core.seeds import SEED
from clonelens.core.settings import Configuration, SettingsReader
from clonelens.core.tokens import Offsets
from clonelens.engine.blocks import Blocks, with_blocks
from clonelens.engine.catalog import TOO_SMALL, Catalog, reason_left_out
from clonelens.engine.judge import Judge, Matches
from clonelens.engine.likenesses import likenesses
from clonelens.engine.locating import fragment_at
from clonelens.engine.neighbourhood import Neighbourhood
from clonelens.engine.notes import Notes
from clonelens.engine.parsing.parser import Parser, request
from clonelens.engine.parsing.process import Source
from clonelens.engine.snippets import best_reading, possible_languages
from clonelens.engine.survey import Survey
from clonelens.search.blocks.cutting import block_at
from clonelens.search.matcher import Context
from clonelens.search.pairs import Members, matches_of, pair_of
from clonelens.search.scores import load_calibration
from clonelens.syntax.file_kinds import language_of
from clonelens.syntax.screening import size_limit
from clonelens.workspace.contents import Buffer
from clonelens.workspace.discovery import top_folder

if TYPE_CHECKING:
    from clonelens.engine.reference.reference import Reference


class Engine:
    """A workspace and its clones. Use it from one thread; every fragment, pair and family is immutable.

    Changes only note what differs, and the next query catches up, so a query's answer never depends on how
    the workspace came to be. Paths are absolute with links resolved. Settings and ignore files are read once:
    when they change, make a new engine. One that `ranks` is meant for `find` and `search`, and so accepts the
    flags of a transformer.
    """

    def __init__(
        self,
        roots: Sequence[str | os.PathLike[str]],
        flags: Mapping[str, Any] | None = None,
        observer: Observer = SILENT,
        settings_files: bool | SettingsReader = True,
        ranks: bool = False,
    ) -> None:
        self.roots = tuple(dict.fromkeys(os.path.realpath(root) for root in roots))
        configuration = Configuration(top_folder(self.roots), flags, settings_files, ranks)
        self.settings = configuration.settings
        self.observer = observer
        self._cache = Cache(cache_folder())
        self.notes = Notes(self._cache)
        self._parser = Parser(self._cache, self.settings.workers)
        self._catalog = Catalog(self.roots, configuration, self._parser)
        workspace = digest(*sorted(self.roots))
        self._judge = Judge(
            Context(
                self.settings, load_calibration(), self._catalog.members, self._cache, observer, workspace
            )
        )
        self._neighbourhood = Neighbourhood(self._catalog, self._judge)
        self._blocks = Blocks(self._catalog, self._judge)
        self._survey = Survey(self._catalog, self._judge, self._neighbourhood, self._blocks)
        self._meanwhile = None if ranks else self._neighbourhood.get_ahead

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._parser.close()
        self.save()
        self._cache.close()

    def save(self) -> None:
        """Keeps the scores for the next run, unless those of a part would replace those of the whole."""
        if self._catalog.is_whole:
            self._judge.save()

    def encoders(self) -> tuple[str, ...]:
        """Those that score. Raises ModelUnavailableError if one cannot be had."""
        return self._judge.encoders()

    def notices(self) -> tuple[str, ...]:
        """Why the last `find` or `search` ranked less well than it could."""
        return self._judge.ranker.notices

    def prepare_ranking(self) -> None:
        """Starts to open the model that `find` and `search` rank with, so that it is there when they are."""
        self._judge.ranker.prepare()

    def ranking_download(self) -> Callable[[Observer], object]:
        """Work for any thread: it gets the model that `find` ranks with, where settings forbid a download."""
        return self._judge.ranker.download

    @property
    def min_score(self) -> float:
        return self._judge.context.min_score

    @property
    def faint_score(self) -> float:
        """A match of `find` that scores less is no copy."""
        return self._judge.context.calibration.faint

    @property
    def smallest_block(self) -> int:
        return self._judge.context.calibration.block_min_tokens

    # Changes

    def load(self, parses_on: bool = False) -> None:
        """Reads every root. Without any source file that is an error, so that no gate passes by mistake."""
        self.update(self.roots)
        self._parser.rest(beyond=2 if parses_on else 1)  # Two are worth keeping if they are needed at once.
        if not self.paths and not self.skipped():
            raise CloneLensError("no source file in a supported language was found")

    def update(self, paths: Iterable[str]) -> None:
        """Looks at these files or folders again, whatever happened to them."""
        self._catalog.read(self.discover(paths), self.observer, self._meanwhile)

    def discover(self, paths: Iterable[str], anew: bool = False) -> list[str]:
        """The first half of `update`: lists the files to `read`. `anew` reads the ignore files again too."""
        return self._catalog.discover(paths, anew)

    def read(self, files: Sequence[str]) -> None:
        self._catalog.read(files, SILENT)

    def set_buffers(self, contents: Mapping[str, str | bytes], language: str | None = None) -> None:
        """Lets each text stand in for its file, or for no file if its path is any other name."""
        for path, content in contents.items():
            if known := language_of(path, data := _bytes(content), language):
                self._catalog.buffers[path] = Buffer(data, known)
            else:
                self._catalog.buffers.pop(path, None)
        self.update(contents)

    def add_fragment(self, name: str, fragment: Fragment) -> None:
        """Lets a function from `parse_snippets` join the workspace, as a buffer whose name is no path."""
        self._catalog.buffers[name] = Buffer(fragment.file.text, fragment.language)
        self._catalog.put(name, 0, ParsedFile(fragment.file, (replace(fragment, path=name),)))

    def substitute(self, contents: Iterable[tuple[str, bytes]]) -> None:
        """Takes other contents for some paths, whatever the rules say, until those are looked at again."""
        for path, parsed in self.parse_files(contents):
            self._catalog.put(path, 0, parsed)

    def forget(self, paths: Iterable[str]) -> None:
        """Leaves files out until they are looked at again."""
        for path in paths:
            self._catalog.forget(path)

    def drop_buffers(self, paths: Collection[str]) -> None:
        for path in paths:
            self._catalog.buffers.pop(path, None)
        self.update(paths)

    def catch_up(self, scoring: Collection[int] = ()) -> None:
        """Embeds and indexes what changed, and scores the pairs of some bodies. Queries do it themselves."""
        self._survey.catch_up(scoring)

    def set_hasty(self, is_hasty: bool) -> None:
        """For while files are being read: `twins` may then miss a few, and searches far less."""
        for space in self._judge.matcher.spaces:
            space.is_hasty = is_hasty

    def warm_up(self) -> None:
        """Does now what the first edit would otherwise wait for."""
        self._parser.warm_up()
        self.links({copies[0].group: key for key, copies in self.bodies.items()}.values(), likely_only=True)

    def warm_up_search(self) -> None:
        """Does now what the first search would otherwise wait for, but for a download."""
        self.prepare_ranking()
        self._neighbourhood.shelves()

    # What the workspace holds

    @property
    def revision(self) -> int:
        """Grows whenever a file changes, comes or goes."""
        return self._catalog.revision

    @property
    def paths(self) -> KeysView[str]:
        """Of the files and buffers that were read."""
        return self._catalog.entries.keys()

    @property
    def bodies(self) -> Members:
        """The compared fragments by key, in path order. It follows the changes."""
        return self._catalog.members

    def file(self, path: str) -> ParsedFile | None:
        return entry.parsed if (entry := self._catalog.entries.get(path)) else None

    def content_key(self, path: str) -> int:
        """Equal only where a file's contents are."""
        entry = self._catalog.entries[path]
        return entry.key or digest(entry.parsed.file.text)

    def is_test_file(self, path: str) -> bool:
        """Whether it is one, and its settings leave tests out."""
        return self._catalog.discovery.is_test(path) and not self._catalog.settings_for(path).include_tests

    def functions(self, path: str) -> tuple[Fragment, ...]:
        """All of a file's functions, those that the quiet rules leave out too."""
        return parsed.functions if (parsed := self.file(path)) else ()

    def compared(self, path: str) -> tuple[Fragment, ...]:
        return entry.compared if (entry := self._catalog.entries.get(path)) else ()

    def locate(self, path: str, line: int, last_line: int | None = None) -> Fragment:
        """The function or block that a user points at, in any file. Raises an error if there is none."""
        if (parsed := self.file(path)) is None:
            if os.path.getsize(path) > size_limit(path):
                raise CloneLensError(f"cannot use {shown_path(path)}: too large")
            [(_, parsed)] = self.parse_files([(path, _bytes(read_text(path)))])
        return fragment_at(path, parsed, line, last_line)

    def reason_left_out(self, fragment: Fragment) -> str | None:
        return reason_left_out(fragment, self._catalog.settings_for(fragment.path))

    def is_too_small(self, fragment: Fragment) -> bool:
        return self.reason_left_out(fragment) == TOO_SMALL

    def skipped(self) -> list[Omission]:
        """The source files that could not be used."""
        return self._catalog.skipped()

    def left_out(self) -> list[Omission]:
        """What the ignore rules and the quiet rules passed over."""
        return self._catalog.left_out()

    def passed_over(self) -> Mapping[str, Omission]:
        """The files and folders that were found and not read, by path."""
        return self._catalog.passed_over

    def matches_ignore_rule(self, path: str) -> bool:
        """Whether a rule of git's names the file, even if it is tracked or taken back."""
        return self._catalog.discovery.matches_ignore_rule(path)

    def admits_file(self, path: str) -> bool:
        """Whether no rule would pass over a source file at this path."""
        return self._catalog.discovery.admits_buffer(path)

    def admits_folder(self, path: str) -> bool:
        return self._catalog.discovery.admits_folder(path)

    def affected_by(self, paths: Iterable[str]) -> list[str]:
        """The other paths that need a new look when these change, since they are judged by them."""
        return list(self._catalog.discovery.affected_by(paths))

    # Code from elsewhere. It does not join the workspace.

    def parse_files(
        self, contents: Iterable[tuple[str, bytes]], language: str | None = None
    ) -> Iterator[tuple[str, ParsedFile]]:
        """Other contents for some paths, such as those of an earlier commit. Results come in any order."""
        requests = (
            request(path, Source(content, known))
            for path, content in contents
            if (known := language_of(path, content, language))
        )
        return ((done.name, parsed) for done, parsed in self._parser.parse(requests))

    def parse_snippets(self, snippets: Sequence[tuple[str, str]]) -> list[ParsedFile]:
        """Parses (text, language) pairs that are not whole files."""
        requests = [
            request(SNIPPET, Source(_bytes(text), language, is_snippet=True), keeping=False)
            for text, language in snippets
        ]
        return self._parser.parse_in_order(requests)

    def count_faults(self, texts: Sequence[tuple[bytes, str]]) -> list[int | None]:
        """The syntax errors in each (text, language) of a whole file. None where the parser gave up."""
        requests = [request("", Source(text, language, wants_faults=True)) for text, language in texts]
        return [None if one.skipped else one.faults for one in self._parser.parse_in_order(requests)]

    def open_reference(self, location: str | os.PathLike[str], scheduler: str | None = None) -> "Reference":
        """A folder or an index to compare the workspace with. The caller closes it."""
        from clonelens.engine.reference.reference import Reference

        return Reference(
            self._catalog, self._judge, self._blocks, self._parser, os.fspath(location), scheduler
        )

    # Queries

    def twins(self, paths: Collection[str], limit: int | None = None, likely_only: bool = False) -> Matches:
        """The functions and blocks of some files that have matches, each with its best `limit`."""
        limit = limit or self.settings.top_n
        functions = [one for path in paths for one in self.compared(path)]
        links = self.links({function.key for function in functions}, likely_only)
        found = list(matches_of(functions, links, self.bodies, limit))
        return with_blocks(found, self.block_pairs(paths, likely_only), limit)

    def block_pairs(
        self, paths: Collection[str], likely_only: bool = False, instead: Mapping[str, ParsedFile] = {}
    ) -> list[Pair]:
        """Those whose `a` is in one of some files. Other code may stand for some files `instead`."""
        pairs = self._blocks.touching(set(paths), instead)
        return [one for one in pairs if one.confidence is Confidence.LIKELY or not likely_only]

    def block_statements(self, path: str) -> Offsets:
        """The numbers of a file's statements that may be in a block."""
        seeded = self._catalog.entries[path].seeded
        return np.unique(np.frombuffer(seeded.rows if seeded else b"", SEED)["statement"]).astype(np.intp)

    def block(self, path: str, first: int, last: int) -> Fragment:
        """A range of a file's tokens, as a fragment."""
        return block_at(path, self._catalog.entries[path].parsed, first, last)

    def find(self, fragment: Fragment) -> list[Pair]:
        """The closest fragments, best first: weaker ones, and those that the quiet rules leave out, too."""
        from clonelens.engine.lookup import closest

        functions = closest(self._judge, self._neighbourhood, fragment)
        levelled = partial(self._blocks.idioms.pairs, keeps_all=True)
        return self._blocks.with_matches(fragment, functions, self._blocks.files(), levelled=levelled)

    def search(self, description: str, references: Sequence["Reference"] = ()) -> list[Hit]:
        """The functions of any size that do what some words describe, best first."""
        from clonelens.engine.lookup import described

        return described(self._judge, [self._neighbourhood, *references], description)

    def doing_the_same(
        self, asked: Sequence[Fragment], new: Sequence[Fragment], with_model: bool = False
    ) -> list[Pair]:
        """For those functions that seem to have one, another that does their job and is not `new`."""
        from clonelens.engine.lookup import doing_the_same

        return doing_the_same(self._judge, self._neighbourhood, asked, new, with_model)

    def find_snippet(
        self, text: str, language: str | None, find: Callable[[Fragment], list[Pair]]
    ) -> tuple[Fragment, list[Pair]]:
        """The snippet's largest function, read in the language in which `find` has the closest match."""
        files = (entry.parsed.file for entry in self._catalog.entries.values())
        languages = [language] if language else possible_languages(files, self.settings.cross_language)
        return best_reading(self.parse_snippets([(text, name) for name in languages]), find, self.faint_score)

    def nearest(self, fragment: Fragment, count: int) -> list[Fragment]:
        """The compared fragments of the `count` bodies that lie closest, however far that is."""
        return [other for copies in self._neighbourhood.nearest(fragment, count) for other in copies]

    def compare(self, pairs: Sequence[tuple[Fragment, Fragment]]) -> list[Pair]:
        """Scores any fragments, in the workspace or not, however unlike they are."""
        verdicts = self._judge.verdicts(pairs)
        return [pair_of(*both, verdict) for both, verdict in zip(pairs, verdicts, strict=True)]

    def as_borrowed(self, pair: Pair) -> Pair:
        """Scored as it would be if its second side were in a reference."""
        return self._judge.as_borrowed(pair)

    def links(self, touching: Collection[int] | None = None, likely_only: bool = False) -> list[Link]:
        """The reportable links between bodies: all, or those of some."""
        return self._survey.links(touching, likely_only)

    def pairs(self) -> list[Pair]:
        """Each function's `top_n` matches and the pairs of blocks, each once, best first, `top_k` in all."""
        return self._survey.pairs()

    def families(self, likely_only: bool = False) -> list[Family]:
        return self._survey.families(likely_only)

    def scan(self, likely_only: bool = False) -> Scan:
        """The families, with the workspace's counts and omissions."""
        return self._catalog.summary(self.families(likely_only), self.encoders())

    def likenesses(self, families: Sequence[Family]) -> list[Likeness]:
        """How alike the members of each are."""
        return likenesses(families, self.notes)


def _bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content
