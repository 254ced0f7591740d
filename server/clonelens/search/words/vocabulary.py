"""How the English of descriptions differs from that of names."""

_FILLERS = """
a an and are as at be been by can for from function given has have if in into is it its method of on or
otherwise provided should specified supplied that the their them then this to we when whether which will with
"""
FILLERS = frozenset(_FILLERS.split())

# Common in descriptions, and seldom in the code that they describe.
_VAGUE = """
about according actual against already also always another appropriate attempt because but construct
convenience correct corresponding define determine different does don during either entire equivalent every
following helper how implement indicate information inside instance instead just like look may more most
multiple must necessary no one only over pass perform possible produce represent representation retrieve s
same see so specific such t take there these they through two underlying up use via was what whose within
without you
"""
VAGUE = _VAGUE.split()

# Names that say nothing.
PLACEHOLDERS = frozenset({"main", "solve", "solution", "func", "function", "fun", "method", "foo", "bar"})

# The words of a line stand for each other. With a colon, those before it stand for those after it.
SYNONYMS = (
    "return retrieve fetch obtain extract look: get",
    "check whether true test determine: is has",
    "convert transform turn representation: to from as",
    "create construct build make: new create make build init",
    "constructor instantiate: new init constructor",
    "remove delete drop erase discard: remove delete del drop clear strip",
    "free release destroy dispose",
    "add append insert push",
    "find search lookup locate",
    "load read",
    "save write store persist",
    "validate verify check",
    "compute calculate: compute calc get",
    "run execute invoke call",
    "start begin",
    "stop end finish close",
    "copy clone duplicate",
    "merge combine join",
    "print show display",
    "update change modify: update set",
    "unique distinct duplicate: unique uniq dedupe distinct",
    "number length total: count num size len",
    "directory folder: dir directory folder",
    "maximum largest highest: max",
    "minimum smallest lowest: min",
    "error exception: err error exc",
    "message: msg",
    "context: ctx",
    "configuration settings: cfg config settings",
    "database: db",
    "source: src",
    "compare: cmp equal",
    "format: fmt",
    "package: pkg",
    "command: cmd",
    "callback handler listener called invoked: on handle cb",
    "register attach: add",
    "attempt: try",
    "reset clear",
    "receive: recv",
    "regular: regex",
    "every: each all",
    "contains there present: has",
    "enable disable configure replace: set",
    "identifier: id",
)
