"""What must be no finding, and code that only resembles it."""

import textwrap

import pytest

from tests.blocks import BRACED, HOSTS, RETRY, RETRY_RENAMED, inside, likely_families
from tests.support import notebook

SCRIPT = BRACED.format(declare="let", end=";")
SCALA = BRACED.format(declare="var", end="")
LUA = """\
function NAME(client, request, limit)
  local attempts = 0
  while attempts < limit do
    local reply = client:send(request, delay)
    if reply.status < 500 then
      metrics.count("sent", reply.size)
      break
    end
    clock.sleep(math.min(delay * 2, 30))
    attempts = attempts + 1
  end
end
"""


def rows(row, count=16):
    return "".join(row.replace("#", str(number)) + "\n" for number in range(count))


def twice(project, extension, text):
    return likely_families(project, {f"{name}.{extension}": text for name in "ab"})


QUIET = {
    "imports.py": rows("from app.part# import first#, second"),
    "requires.js": rows("const part# = require('./part#');"),
    "unpacked.js": rows("const { first#, second# } = require('./part#');"),
    "forwarded.ts": rows("export { first#, second# } from './part#';"),
    "lazy.tsx": rows("const Page# = lazy(() => import('./page#'));"),
    "table.py": "COLOURS = {\n" + rows("    'c#': (#, 0, 255),") + "}\n",
    "signed.js": "const VALUES = [\n" + rows("  -1, -1, #, -#, 0,") + "];\n",
    "labels.js": rows("labels.text['k#'] = 'Text #';"),
    "settings.py": rows("KEY_# = os.environ.get('KEY_#', '#')"),
    "settings.php": "<?php\nreturn [\n" + rows("  'key#' => env('KEY_#', 'v#'),") + "];\n",
    "fields.py": "class A(Model):\n" + rows("    f# = Field#(size=#, null=True)"),
    "entity.ts": "@Entity({ name: 'a' })\nexport class A {\n"
    + rows("  @Column#() f#: string = make#();")
    + "}\n",
    "prototypes.h": rows("int call#(struct item *item, size_t size);"),
    "arguments.py": "start(\n" + rows("    option#=value#,", 30) + ")\n",
    "columns.sql": "CREATE TABLE a (\n" + rows("  c# VARCHAR(#) NOT NULL,") + "  id INT\n);\n",
    "head.html": "<html>\n<head>\n" + rows('<meta name="n#" content="c#">') + "</head>\n</html>\n",
}
LOUD = {
    "extension.py": 'if extension == ".csv":\n' + textwrap.indent(RETRY, "    "),
    "module.py": "for module in modules:\n" + textwrap.indent(RETRY, "    "),
    "package.py": RETRY.replace("attempts = 0", "package = 0").replace("reply", "library"),
    "hot.js": f"if (module.hot) {{\n{SCRIPT}}}\n",
    "method.lua": LUA.replace("NAME", "module.save"),
    "field.lua": LUA.replace("function NAME", "module.save = function"),
    "main.scala": f"object A extends App {{\n{textwrap.indent(SCALA, '  ')}}}\n",
    "division.groovy": f"def half = size / 2\n{SCALA}def third = size / 3\n",
}


@pytest.mark.parametrize("name", QUIET)
def test_what_only_declares_is_no_finding(project, name):
    assert twice(project, name, QUIET[name]) == []


@pytest.mark.parametrize("name", LOUD)
def test_a_word_or_a_sign_hides_no_code(project, name):
    assert len(twice(project, name, LOUD[name])) == 1


def test_a_region_inside_a_function_holds_and_the_rest_is_still_compared(project):
    exempted = f"# jscpd:ignore-start\n{RETRY}# jscpd:ignore-end\n"
    assert twice(project, "py", "def run(limit):\n" + textwrap.indent(exempted + "return 1\n", "    ")) == []
    [family] = twice(project, "py", inside(HOSTS[0], exempted))
    assert family == ["block a.py:15-27", "block b.py:15-27"]


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("py", "LIMIT = 3  # clonelens: ignore\n" + inside(HOSTS[0]), inside(HOSTS[1])),
        ("ipynb", notebook("# clonelens: ignore\nstart()", RETRY), notebook(RETRY_RENAMED)),
        ("lua", "-- clonelens: ignore\n" + LUA.replace(":send", ".post") + LUA, LUA),
    ],
)
def test_a_comment_reaches_no_later_definition_or_cell(project, name, ours, theirs):
    assert len(likely_families(project, {f"a.{name}": ours, f"b.{name}": theirs})) == 1
