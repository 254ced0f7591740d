"""The syntax of each kind of template: how its own tags are found, and what each of them does."""

import re

from msgspec import Struct
from msgspec.structs import replace

from clonelens.syntax.markup.patterns import PARENTHESES, QUOTED, balanced, between


class Syntax(Struct, frozen=True):
    """`tags` finds them. The group of `sorts` that matches a tag names its `Sort`; without one it is a leaf.

    Where tags hold plain code, the groups `opens` and `closes` of `steps` count its blocks. `key` takes from
    a tag the name that pairs it with another. `comments` are those inside tags. A tag that `code` matches
    may hold enough of a `language` to be compared with the files of that language.
    """

    tags: bytes
    sorts: bytes = b"(?!)"
    steps: bytes = b""
    key: bytes = b""
    comments: bytes = b"(?!)"
    code: bytes = b""
    language: str = ""


_MUSTACHE = between(rb"\{\{", rb"\}\}+")
_PERCENT = between(rb"<%(?!%)", rb"%>")
_RAW = rb"<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->"
_IS_RAW = rb"(?P<text><(?:s|!))"
_SLASHES = rb"/\*[^\0]*?\*/|(?<![:\\])//(?:(?![?%]>)[^\n\0])*"
_HASHES = rb"\#(?![{\[])(?:(?![?%]>)[^\n\0])*"
_BRACES = rb"%s|%s|(?P<opens>\{)|(?P<closes>\})" % (QUOTED, _SLASHES)
_SCRIPT_STRINGS = QUOTED + rb"|`(?:[^`\\]|\\.)*+`|/\*.*?\*/|(?<=\s)//[^\n]*"
_PERCENT_CODE = rb"<%[-_!]?(?![=@#])(.*?)[-_]?%>"

_PHP = (
    rb"""<\?(?!xml)(?:[^?"'/\#<]++|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|/\*.*?\*/"""
    rb"""|(?://|\#(?!\[))(?:(?!\?>)[^\n])*|<<<["']?(?P<mark>\w+).*?\n\s*(?P=mark)\b|(?!\?>).)*+(?:\?>)?"""
)
_PHP_STEPS = (
    rb"%s|%s|%s|(?P<divides>\belse(?:\s*if\s*%s)?\s*:)" % (QUOTED, _SLASHES, _HASHES, PARENTHESES)
    + rb"|(?P<opens>\{|\b(?:if|for|foreach|while|switch)\s*%s\s*:)" % PARENTHESES
    + rb"|(?P<closes>\}|\bend(?:if|for|foreach|while|switch)\b)"
)
_PHP_COMMENT = rb"<\?(?:php)?\s*(?:/\*(?:(?!\*/).)*\*/|(?://|\#)[^\n]*?)\s*\?>\Z"
_RUBY_STEPS = (
    rb"%s|%s|(?P<divides>(?:^|<%%-?)\s*(?:else|elsif|when|rescue|ensure)\b)" % (QUOTED, _HASHES)
    + rb"|(?P<opens>\{|(?<![.:@])\bdo\b"
    + rb"|(?:^|<%-?|[=;(])\s*(?:if|unless|case|begin|(?:while|until|for)(?:\b.*\bdo)?)\b(?!:))"
    + rb"|(?P<closes>\}|(?<![.:@])\bend\b(?!:))"
)

_BLADE_BARE = (
    rb"end\w+|else|empty|stop|show|append|overwrite|default|break|continue|csrf|parent|once|verbatim"
    rb"|auth|guest|production|livewire\w+"
)
_BLADE_CONDITIONS = rb"if|unless|isset|empty|auth|guest|can\w*|env|production|hasSection|sectionMissing"

_ASTRO_CODE = rb"""(?:[^{}<"'`/]++|%s|%s|(?!</?[A-Za-z>])[<"'`/])""" % (
    _SCRIPT_STRINGS,
    balanced(b"{}", _SCRIPT_STRINGS, unless=rb"</?[A-Za-z>]"),
)
_TWIRL_CALL = rb"@(?<!\w@)(?:\w+\ ?(?=\()|\w+|%s)(?:\.\w+|%s)*+" % (PARENTHESES, PARENTHESES)
_ANGULAR_BLOCK = (
    rb"@(?:if|for|switch|case|default|defer|else(?:\ if)?|empty|placeholder|loading|error)\s*(?:%s\s*)?\{"
)

_JINJA = Syntax(
    tags=rb"%s|%s|%s|%s"
    % (
        between(rb"\{%-?\s*comment\b", rb"\{%-?\s*endcomment\s*-?%\}"),
        between(rb"\{\#", rb"\#\}"),
        between(rb"\{%", rb"%\}"),
        _MUSTACHE,
    ),
    sorts=rb"(?P<comment>\{\#|\{%-?\s*(?:comment\b|\#))|\{%[-+~]?\s*(?:(?P<closes>end)"
    rb"|(?P<divides>(?:else|elif|elsif|elseif|empty|when|plural)\b)"
    rb"|(?P<aside>(?:load|import|from|extends|use)\b)|(?P<opens>))",
    key=rb"\W*(?:end_?)?(\w*)",
)
_SCRIPTLETS = Syntax(
    tags=rb"<%%--.*?--%%>|%s" % _PERCENT,
    sorts=rb"(?P<comment><%--)|(?P<aside><%@)",
    steps=_BRACES,
    comments=_SLASHES,
    code=_PERCENT_CODE,
)

SYNTAXES = {
    "html": Syntax(_MUSTACHE),
    "vue": Syntax(rb"%s|%s" % (_RAW, _MUSTACHE), _IS_RAW, comments=_SLASHES),
    "svelte": Syntax(
        tags=rb"%s|\{/\w+\s*\}|%s" % (_RAW, balanced(b"{}", _SCRIPT_STRINGS)),
        sorts=_IS_RAW + rb"|\{\s*(?:(?P<opens>\#)|(?P<divides>:)|(?P<closes>/\w))",
        key=rb"\W*(\w*)",
        comments=_SLASHES,
    ),
    "astro": Syntax(
        tags=rb"\A\s*---[ \t]*\n.*?^---|%s|%s"
        % (_RAW, balanced(b"{}", _SCRIPT_STRINGS, unless=rb"</?[A-Za-z>]"))
        + rb"|\{(?:%s|\{)*+|(?<=>)(?:(?=\s*[):}])(?:%s*+\})+|\s*\)\s*:%s*+)" % ((_ASTRO_CODE,) * 3),
        sorts=_IS_RAW + rb"|(?P<comment>\{\s*/\*(?:(?!\*/).)*\*/\s*\})|(?P<divides>\s*\)\s*:[^{}]*\Z)",
        steps=_BRACES,
        comments=_SLASHES,
        code=rb"\s*---(.*)---",
        language="typescript",
    ),
    "angular": Syntax(
        tags=rb"%s|@let\ [^;]*;|(?:\}\s*(?=@(?:else|empty|placeholder|loading|error)))?%s|[{}]"
        % (_MUSTACHE, _ANGULAR_BLOCK % PARENTHESES),
        sorts=rb"(?P<literal>\{\Z)|(?P<opens>@(?!let))|(?P<closes>\}\Z)|(?P<divides>\})",
    ),
    "aspx": replace(_SCRIPTLETS, language="csharp"),
    "jsp": replace(_SCRIPTLETS, tags=rb"%s|\$%s" % (_SCRIPTLETS.tags, balanced(b"{}")), language="java"),
    "ejs": replace(_SCRIPTLETS, tags=_PERCENT, sorts=rb"(?P<comment><%\#)", language="javascript"),
    "erb": Syntax(
        tags=_PERCENT,
        sorts=rb"(?P<comment><%(?:\#|-?\s*\#[^\n]*\Z))",
        steps=_RUBY_STEPS,
        comments=_HASHES,
        code=_PERCENT_CODE,
        language="ruby",
    ),
    "eex": Syntax(
        tags=rb"<%%!--.*?--%%>|%s|%s|%s" % (_PERCENT, _RAW, balanced(b"{}")),
        sorts=_IS_RAW.replace(b"s|!", b"s|!--") + rb"|(?P<comment><%[!\#])",
        steps=rb"%s|(?P<opens>\b(?:do|fn)\b(?!:))|(?P<closes>\bend\b)|(?P<divides>\belse\b(?!:)|->\s*%%>)"
        % QUOTED,
    ),
    "blade": Syntax(
        tags=rb"\{\{--.*?--\}\}|%s|%s|%s" % (_MUSTACHE, between(rb"\{!!", rb"!!\}"), _PHP)
        + rb"|@(?<![\w@]@)(?:php\b(?!\s*\().*?@endphp|(?!media\b|supports\b)\w+[ \t]*%s|(?:%s)\b(?![=.:-]))"
        % (PARENTHESES, _BLADE_BARE),
        sorts=rb"(?P<comment>\{\{--)|(?P<aside>@(?:extends|use)\b)|(?P<divides>@(?:else\w*|case|default|empty\Z))"
        rb"|(?P<closes>@(?:end|(?:stop|show|append|overwrite)\Z))"
        rb"|(?P<leaf>@(?:section|slot)\s*\([^,]*,|@php|\{)|(?P<opens>@)",
        steps=_PHP_STEPS,
        key=rb"@?(?:end)?(?:(?P<if>%s)\b|(?P<section>section|stop|show|append|overwrite)\b|(\w*))"
        % _BLADE_CONDITIONS,
        comments=_SLASHES,
        code=rb"(?:@php(?!\s*\()|<\?php)(.*?)(?:@endphp|\?>)?",
        language="php",
    ),
    "php-template": Syntax(
        tags=_PHP,
        sorts=rb"(?P<comment>%s)" % _PHP_COMMENT,
        steps=_PHP_STEPS,
        comments=rb"%s|%s" % (_SLASHES, _HASHES),
        code=rb"<\?(?:php|(?!=))(.*?)(?:\?>)?",
        language="php",
    ),
    "freemarker": Syntax(
        tags=rb"""<\#--.*?-->|</?[\#@](?:[^<>"'(]++|%s|%s)*+>|\$%s"""
        % (QUOTED, PARENTHESES, balanced(b"{}")),
        sorts=rb"(?P<comment><\#--)|(?P<aside><\#import)|(?P<divides><\#(?:else|case|default))|(?P<closes></)"
        rb"|(?P<opens><.*[^/]>\Z)",
        key=rb"\W*([\w.]*)",
    ),
    "go-template": Syntax(
        tags=rb"\{\{-?\s*/\*.*?\*/\s*-?\}\}|%s" % _MUSTACHE,
        sorts=rb"\{\{-?\s*(?:(?P<comment>/\*)|(?P<opens>(?:if|range|with|block|define)\b)"
        rb"|(?P<divides>else\b)|(?P<closes>end\b))",
    ),
    "handlebars": Syntax(
        tags=rb"\{\{~?!--.*?--~?\}\}|%s" % between(rb"\{\{+", rb"\}\}+"),
        sorts=rb"\{\{~?\s*(?:(?P<comment>!)|(?P<divides>else\b|\^\s*\})|(?P<opens>[\#^])|(?P<closes>/))",
        key=rb"\W*([\w./-]*)",
    ),
    "jinja": _JINJA,
    "liquid": _JINJA,
    "twig": _JINJA,
    "smarty": Syntax(
        tags=rb"\{\*.*?\*\}|\{literal\}.*?\{/literal\}|(?=\{[$/\w])%s" % balanced(b"{}"),
        sorts=rb"\{(?:(?P<comment>\*)|(?P<text>literal)|(?P<closes>/)|(?P<divides>\w*else)|(?P<opens>\w))",
        key=rb"\W*(\w*)",
    ),
    "twirl": Syntax(
        tags=rb"@@|@\*.*?\*@|@import\ [^\n]*|@%s|%s(?:\ *\{(?:[^\n{}<@]*=>)?)?"
        % (balanced(b"{}"), _TWIRL_CALL)
        + rb"|\}\s*else\s*(?:if\s*%s\s*)?\{|\bcase\ [^\n{}]*=>\s*\{|[{}]" % PARENTHESES,
        sorts=rb"(?P<text>@@)|(?P<comment>@\*)|(?P<aside>@import)|(?P<literal>\{)|(?P<closes>\}\Z)"
        rb"|(?P<divides>\})|(?P<opens>.*(?:\{|=>)\Z)",
    ),
    # A scanner of its own finds its tags.
    "razor": Syntax(b"", comments=_SLASHES, code=rb"@(?:code|functions)\s*\{(.*)\}", language="csharp"),
}

# An HTML file is in the syntax whose signs it has most of.
_SIGNS = {
    "jinja": rb"\{%[-+]?\s*\w|\{\#\s",
    "go-template": rb"\{\{-?\s*(?:end\s*-?\}|\.\w|/\*|(?:define|template|partial)\ \")",
    "handlebars": rb"\{\{~?[\#/>!][\w -]",
    "ejs": rb"<%[-=\s]",
    "php-template": rb"<\?(?:php|=)",
    "smarty": rb"\{(?<!\{\{)(?:/(?:if|foreach|block)\}|include\ file)",
    "angular": rb"@(?:if|for|switch)\ ?\(.*\{",
    "freemarker": rb"</\#\w",
}


def syntax_of_html(source: bytes) -> str:
    counts = {name: len(re.findall(sign, source)) for name, sign in _SIGNS.items()}
    name = max(counts, key=counts.__getitem__)
    if name == "ejs" and re.search(rb"<%-?\s*end\s*-?%>", source):
        return "erb"
    return name if counts[name] else "html"
