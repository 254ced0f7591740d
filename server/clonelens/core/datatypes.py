"""The frozen values that pass between layers."""

from enum import IntEnum, StrEnum

from msgspec import Struct

KIND_BITS = 3
KIND_MASK = (1 << KIND_BITS) - 1
TOKEN_SEPARATOR = b"\x00"
BLOCK_END = b"\x01"


class TokenKind(IntEnum):
    """The low bits of a token. The other 29 are a hash of its text."""

    SYMBOL = 0
    KEYWORD = 1
    NAME = 2
    MEMBER = 3
    CALL = 4
    NUMBER = 5
    STRING = 6


class Body(Struct, frozen=True, array_like=True, gc=False):
    """The executable content of a function, free of layout, comments and annotations.

    Functions with equal `key` share all work. `tokens` and `words` are little-endian uint32 arrays;
    `words` hashes the lower-cased parts of names and strings. `text` spells each token, followed by
    TOKEN_SEPARATOR. BLOCK_END stands where indentation closes a block. `family` is the group of
    languages that are compared by default, and `nested` holds the keys of the functions defined inside.
    """

    key: int
    family: str
    tokens: bytes
    words: bytes
    text: bytes
    nested: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return len(self.tokens) // 4

    def spellings(self) -> list[str]:
        """The text of each token."""
        return self.text.decode(errors="replace").split(TOKEN_SEPARATOR.decode())[:-1]


class Function(Struct, frozen=True, array_like=True, gc=False):
    """One definition at one place.

    `path` is absolute with links resolved, or the name of a buffer that has no file. Lines count from 1,
    ends included; the columns of the name count characters from 0. `exact` hashes signature and body
    together, so it is equal only for identical code. `spans` is a little-endian uint32 array with the start
    and end of each body token, in UTF-8 bytes from the start of `start_line`. `trivial` says why the
    function is never worth reporting, and `accepted` is the reason in its ignore comment.
    """

    path: str
    name: str
    language: str
    start_line: int
    end_line: int
    name_line: int
    name_start: int
    name_end: int
    body_lines: int
    exact: int
    body: Body
    spans: bytes
    trivial: str | None = None
    accepted: str | None = None
    is_test: bool = False

    @property
    def lines(self) -> int:
        return self.end_line - self.start_line + 1

    @property
    def place(self) -> tuple[str, int, int, int]:
        """Tells functions apart and sorts them, at less cost than the whole value."""
        return self.path, self.start_line, self.name_line, self.name_start

    def contains(self, other: "Function") -> bool:
        """Whether `other` is defined inside this function."""
        return (
            self.path == other.path
            and self.start_line <= other.start_line
            and other.end_line <= self.end_line
            and other.body.key in self.body.nested
        )


class ParsedFile(Struct, frozen=True, array_like=True, gc=False):
    """The functions of a file in source order, or the reason why it was skipped."""

    functions: tuple[Function, ...] = ()
    lines: int = 0
    skipped: str | None = None


class CloneType(StrEnum):
    """From closest to farthest."""

    T1 = "T1"
    T2 = "T2"
    VST3 = "VST3"
    ST3 = "ST3"
    MT3 = "MT3"
    WT3 = "WT3/T4"

    @property
    def word(self) -> str:
        """What text for people calls it."""
        return {"T1": "identical", "T2": "renamed", "WT3/T4": "similar logic"}.get(self.value, "edited")


class Confidence(StrEnum):
    LIKELY = "likely"
    POSSIBLE = "possible"


class Verdict(Struct, frozen=True, gc=False):
    """How two bodies relate."""

    score: float
    type: CloneType
    confidence: Confidence


class Link(Struct, frozen=True, gc=False):
    """A verdict on two bodies, by key. Equal keys stand for the copies of one body."""

    a: int
    b: int
    verdict: Verdict


class Pair(Struct, frozen=True, gc=False):
    """Two functions and how they relate. In the answer to a query, `a` is the function asked about."""

    a: Function
    b: Function
    score: float
    type: CloneType
    confidence: Confidence


class Family(Struct, frozen=True, gc=False):
    """Functions that are copies of one another, in path order.

    `pairs` joins them all, with one pair fewer than there are members. `type` is the farthest of those
    pairs and `score` their mean. `removable_lines` is what is saved by keeping the longest member only.
    """

    id: str
    type: CloneType
    score: float
    confidence: Confidence
    removable_lines: int
    members: tuple[Function, ...]
    pairs: tuple[Pair, ...]


class Omission(Struct, frozen=True, gc=False):
    """A file or folder that was not compared or, with a line and a name, a function."""

    path: str
    reason: str
    line: int = 0
    name: str = ""
    detail: str = ""


class Scan(Struct, frozen=True):
    """A whole workspace's result.

    `families` has the likely ones first, each level by removable lines. `skipped` names the source files
    that could not be used, and `left_out` what the quiet rules and ignore rules passed over.
    """

    files: int
    functions: int
    lines: int
    families: tuple[Family, ...]
    skipped: tuple[Omission, ...]
    left_out: tuple[Omission, ...]
    profile: str
    encoders: tuple[str, ...]
    notices: tuple[str, ...]


def percent(score: float) -> str:
    """A score for people. Only a perfect one reads 100%."""
    return f"{min(round(score * 100), 100 if score >= 1 else 99)}%"
