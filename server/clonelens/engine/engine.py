"""The one engine behind the editor, the scan, the gate and the evaluation."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from clonelens.core.cache import Cache, digest
from clonelens.core.datatypes import (
    Body,
    CloneType,
    Confidence,
    Family,
    Function,
    Link,
    Pair,
    ParsedFile,
    Scan,
    Verdict,
)
from clonelens.core.errors import CloneLensError
from clonelens.core.files import cache_folder
from clonelens.core.progress import SILENT, Observer
from clonelens.core.settings import Configuration
from clonelens.encoders.cached import CachedEncoder, builtin_encoder
from clonelens.engine.catalog import Catalog
from clonelens.engine.parsing.parser import Parser, job
from clonelens.engine.parsing.process import Source
from clonelens.search import scores
from clonelens.search.families import families_of, families_of_pairs
from clonelens.search.matcher import Context, Matcher, load_calibration
from clonelens.search.pairs import matches_of, pair_of, ranked_pairs
from clonelens.syntax.languages import language_of
from clonelens.workspace.contents import Buffer
from clonelens.workspace.discovery import top_folder

_FIND_SURPLUS = 3


class Engine:
    """A workspace and its clones. Use it from one thread; everything that it returns is immutable.

    Changes only note what differs, and the next query catches up, so a query's answer never depends on how
    the workspace came to be. Paths are absolute with links resolved. Settings and ignore files are read once:
    when they change, make a new engine. With `require_models`, a missing model is an error, not a notice.
    """

    def __init__(
        self,
        roots: Sequence[str | os.PathLike[str]],
        flags: Mapping[str, Any] | None = None,
        observer: Observer = SILENT,
        require_models: bool = False,
        settings_files: bool = True,
    ) -> None:
        self.roots = tuple(dict.fromkeys(os.path.realpath(root) for root in roots))
        self.configuration = Configuration(top_folder(self.roots), flags, settings_files)
        self.settings = self.configuration.settings
        self.observer = observer
        self.cache = Cache(cache_folder())
        self.parser = Parser(self.cache, self.settings.workers)
        self.catalog = Catalog(self.roots, self.configuration, self.parser)
        # Asked first for a function's text, since those of a reference index are not on disk.
        self.outside_sources: list[Callable[[Function], str | None]] = []
        self.context = Context(
            settings=self.settings,
            calibration=load_calibration(),
            members=self.catalog.members,
            source=self.source,
            cache=self.cache,
            observer=observer,
            workspace=digest(*sorted(self.roots)),
            require_models=require_models,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.parser.close()
        self.save()
        self.cache.close()

    def save(self) -> None:
        """Keeps the scores for the next run."""
        if "matcher" in vars(self):
            self.matcher.save()

    @cached_property
    def matcher(self) -> Matcher:
        """Loaded, and its models downloaded, on first use."""
        if self.settings.effective_profile == "deep":
            from clonelens.research.ensemble.matcher import Ensemble

            return Ensemble(self.context)
        from clonelens.search.cascade import Cascade

        return Cascade(self.context)

    @cached_property
    def builtin(self) -> CachedEncoder[Body]:
        """The built-in encoder, whatever the profile."""
        return builtin_encoder(self.cache)

    # Changes

    def load(self) -> None:
        """Reads every root. Without any source file that is an error, so that no gate passes by mistake."""
        self.update(self.roots)
        if not self.catalog.entries and not self.catalog.skipped():
            raise CloneLensError("no source file in a supported language was found")

    def update(self, paths: Iterable[str]) -> None:
        """Looks at these files or folders again, whatever happened to them."""
        self.catalog.read(self.catalog.discover(paths), self.observer)

    def set_buffer(self, path: str, content: str | bytes, language: str | None = None) -> None:
        """Lets a text stand in for the file, or for no file if `path` is any other name."""
        self.set_buffers({path: content}, language)

    def set_buffers(self, contents: Mapping[str, str | bytes], language: str | None = None) -> None:
        for path, content in contents.items():
            if known := language_of(path) or language:
                self.catalog.buffers[path] = Buffer(_bytes(content), known)
        self.update(contents)

    def set_parsed(self, name: str, text: str, parsed: ParsedFile) -> None:
        """Lets functions from `parse_snippets` join the workspace, under a name that is no path."""
        self.catalog.buffers[name] = Buffer(_bytes(text), parsed.functions[0].language)
        self.catalog.put(name, 0, parsed)

    def drop_buffers(self, paths: Collection[str]) -> None:
        for path in paths:
            self.catalog.buffers.pop(path, None)
        self.update(paths)

    # Queries

    def functions(self, path: str) -> tuple[Function, ...]:
        """All of a file's functions, those that the quiet rules leave out too."""
        return self.catalog.functions(path)

    def function_at(self, path: str, line: int) -> Function | None:
        """The innermost function that covers a line."""
        covering = [one for one in self.functions(path) if one.start_line <= line <= one.end_line]
        return covering[-1] if covering else None

    def source(self, function: Function) -> str:
        """The whole lines of a function. Of one from `parse_snippets`, its tokens."""
        for outside in self.outside_sources:
            if (text := outside(function)) is not None:
                return text
        lines = self.catalog.text_lines(function.path)[function.start_line - 1 : function.end_line]
        return "\n".join(lines) if function.path else " ".join(function.body.spellings())

    def parse_snippets(self, snippets: Sequence[tuple[str, str]]) -> list[ParsedFile]:
        """Parses (text, language) pairs that are not whole files. They do not join the workspace."""
        jobs = [
            job("", Source(_bytes(text), language, is_snippet=True), False) for text, language in snippets
        ]
        parsed = {done.key: result for done, result in self.parser.parse(jobs)}
        return [parsed[wanted.key] for wanted in jobs]

    def twins(
        self, paths: Iterable[str], limit: int | None = None, likely_only: bool = False
    ) -> list[tuple[Function, list[Pair]]]:
        """The functions of some files that a scan would pair, each with its best `limit` matches."""
        entries = self.catalog.entries
        functions = [function for path in paths if path in entries for function in entries[path].compared]
        links = self.links({function.body.key for function in functions}, likely_only)
        found = matches_of(functions, links, self.catalog.members, limit or self.settings.top_n)
        return [(function, matches) for function, matches in found if matches]

    def find(self, function: Function) -> list[Pair]:
        """The closest functions, best first: weaker ones, and those that the quiet rules leave out, too."""
        self.catch_up()
        count = self.settings.top_n * _FIND_SURPLUS + 1
        members = self.catalog.members
        keys = {key for space in self.matcher.spaces for key in space.nearest(function, count)}
        others = [other for key in keys for other in members[key]] + self._left_out_near(function, count)
        floor = self.context.min_find_score
        pairs = self.compare(
            [
                (function, other)
                for other in others
                if other.place != function.place and not _nest(function, other)
            ]
        )
        ranked = sorted(
            (pair for pair in pairs if pair.score >= floor), key=lambda pair: (-pair.score, pair.b.place)
        )
        return ranked[: self.settings.top_n]

    def compare(self, pairs: Sequence[tuple[Function, Function]]) -> list[Pair]:
        """Scores any functions, in the workspace or not, however unlike they are."""
        unlike = {(a.body.key, b.body.key): (a, b) for a, b in pairs if a.body.key != b.body.key}
        verdicts = dict(zip(unlike, self.matcher.judge(list(unlike.values())), strict=True))
        return [pair_of(a, b, verdicts.get((a.body.key, b.body.key)) or self._same(a)) for a, b in pairs]

    def links(self, touching: Collection[int] | None = None, likely_only: bool = False) -> list[Link]:
        """The reportable links between bodies: all, or those of some. The likely ones alone cost less."""
        self.catch_up()
        members = self.catalog.members
        links = [
            Link(key, key, self._same(copies[0]))
            for key in (members if touching is None else touching)
            if len(copies := members[key]) > 1 and not all(copy.is_test for copy in copies)
        ]
        unlike = self.matcher.links(touching, likely_only)
        links += [link for link in unlike if not _nest(members[link.a][0], members[link.b][0])]
        return (
            [link for link in links if link.verdict.confidence is Confidence.LIKELY] if likely_only else links
        )

    def pairs(self) -> list[Pair]:
        """Each function's `top_n` matches, every unordered pair once, best first, `top_k` in all."""
        return ranked_pairs(self.links(), self.catalog.members, self.settings.top_n, self.settings.top_k)

    def families(self, likely_only: bool = False) -> list[Family]:
        if self.settings.top_k is None:
            return families_of(self.links(likely_only=likely_only), self.catalog.members)
        families = families_of_pairs(self.pairs())
        return [one for one in families if not likely_only or one.confidence is Confidence.LIKELY]

    def scan(self) -> Scan:
        return self.summarise(self.families())

    def summarise(self, families: Sequence[Family]) -> Scan:
        """The families, with the workspace's counts and omissions."""
        read = [entry.parsed for entry in self.catalog.entries.values() if not entry.parsed.skipped]
        return Scan(
            files=len(read),
            functions=sum(len(parsed.functions) for parsed in read),
            lines=sum(parsed.lines for parsed in read),
            families=tuple(families),
            skipped=tuple(self.catalog.skipped()),
            left_out=tuple(self.catalog.left_out()),
            profile=self.settings.effective_profile,
            encoders=self.matcher.encoders,
            notices=self.matcher.notices,
        )

    def catch_up(self) -> None:
        """Embeds and indexes what changed. Queries do this themselves."""
        for space in self.matcher.spaces:
            space.update(self.catalog.changed, self.catalog.members)
        self.catalog.changed.clear()

    def _same(self, function: Function) -> Verdict:
        return scores.verdict(
            1.0, scores.TYPES.index(CloneType.T2), function.body.size, self.context.calibration
        )

    def _left_out_near(self, function: Function, count: int) -> list[Function]:
        """Functions of a like size that are in no index, and so are embedded only now."""
        space, size = self.matcher.spaces[0], function.body.size
        others = []
        for entry in self.catalog.entries.values():
            if len(entry.compared) < len(entry.parsed.functions):
                compared = {id(one) for one in entry.compared}
                others += [
                    other
                    for other in entry.parsed.functions
                    if id(other) not in compared
                    and (other.accepted is not None or size < 2 * entry.settings.min_tokens)
                    and size <= 2 * other.body.size <= 4 * size
                    and space.group(other) == space.group(function)
                ]
        distinct = {other.body.key: other for other in others}
        if len(distinct) <= count:
            return others
        similarities = space.embed(list(distinct.values())) @ space.embed([function])[0]
        nearest = {key for _, key in sorted(zip((-similarities).tolist(), distinct, strict=True))[:count]}
        return [other for other in others if other.body.key in nearest]


def _nest(a: Function, b: Function) -> bool:
    """Whether one is, or is a copy of, a function defined inside the other."""
    return a.body.key in b.body.nested or b.body.key in a.body.nested


def _bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content
