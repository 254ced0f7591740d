"""Code inside templates and components is the same code as in a file of its own."""

import pytest

from tests.parsing import assert_sound, extract, extract_snippet, marked_again, spellings

SCRIPT = "function total(rows) {\n  const sum = add(rows, 'é');\n  return sum * 2;\n}\n"
TYPED = SCRIPT.replace("(rows)", "(rows: Row[])")
CSHARP = "private int Total(Row[] rows) {\n  var sum = Add(rows);\n  return sum * 2;\n}\n"
PHP = "function total($rows) {\n  $sum = add($rows);\n  return $sum * 2;\n}\n"


@pytest.mark.parametrize(
    ("host", "around", "code", "language"),
    [
        ("vue", "<template><p>é</p></template>\n<script>\n%s</script>", SCRIPT, "javascript"),
        ("vue", '\n<script setup lang="ts" generic="T extends A<B>">\n%s</script>', TYPED, "typescript"),
        ("vue", "\n<script lang='tsx'>\n%sconst a = <b c={{d: 1}} />\n</script>", TYPED, "tsx"),
        (
            "svelte",
            '<script context="module"></script>\n<script lang="ts">\n%s</script>{a}',
            TYPED,
            "typescript",
        ),
        ("astro", "---\n\n%s---\n<p>{a}</p>", TYPED, "typescript"),
        ("astro", "<p />\n<script>\n%s</script>", TYPED, "typescript"),
        ("html", '<body>\n<SCRIPT TYPE="text/javascript">\n%s</SCRIPT></body>', SCRIPT, "javascript"),
        (
            "html",
            "{%% block a %%}\n<script type=module>{%% if a %%}\n%s{%% endif %%}</script>",
            SCRIPT,
            "javascript",
        ),
        ("razor", "<p>@a</p>\n@code { int A { get; set; }\n%s}", CSHARP, "csharp"),
        ("php", "<p>\n<?php\n%s?>\n<?= total($a) ?></p>", PHP, "php"),
        ("blade", "<p>\n@php\n%s@endphp</p>", PHP, "php"),
    ],
)
def test_a_function_is_as_in_a_plain_file(host, around, code, language):
    parsed = extract(around % code, host)
    found, [plain] = parsed.functions[0], extract_snippet(code, language).functions
    assert (found.key, found.exact, found.language) == (plain.key, plain.exact, language)
    assert (found.start_line, found.end_line, found.source) == (3, 6, code.rstrip())
    assert spellings(found) == spellings(plain)
    assert_sound(parsed)


def test_a_script_is_a_region_that_no_statement_or_run_crosses():
    sample = "<body>«<p></p>»<script>«a();»«b();»</script>«<p></p>»</body>"
    assert marked_again(sample, "html") == sample
    file = extract("<body><p></p><script>a();b();</script><p></p></body>", "html").file
    assert [region.language for region in file.regions] == ["html", "javascript", "html"]
    assert file.tokens.runs().tolist() == [0, 1, 1, 3]


@pytest.mark.parametrize(
    ("language", "placeholder", "choice"),
    [
        ("jinja", "{{ rows|json }}", "{% if a %}1{% else %}2{% endif %}"),
        ("erb", "<%= raw rows.to_json %>", "<% if a %>1<% else %>2<% end %>"),
        ("blade", "@json($rows)", "@if ($a) 1 @else 2 @endif"),
        ("go-template", '{{.Rows | json "a"}}', "{{if .A}}1{{else}}2{{end}}"),
        ("razor", "@Html.Raw(Json.Serialize(rows))", "1"),
    ],
)
def test_template_tags_do_not_derail_a_script(language, placeholder, choice):
    text = f"<script>\nfunction a() {{ f({placeholder}, {choice}); }}\n{SCRIPT}</script>"
    first, second = extract(text, language).functions
    assert spellings(first) == ["f", "(", placeholder, ",", "1", ")"]
    assert second.key == extract(SCRIPT, "javascript").functions[0].key


def test_a_minified_script_is_left_out_and_its_page_is_not():
    parsed = extract(
        f"<script>{'function a(b){return c(b);}' * 200}</script><script>{SCRIPT}</script>", "html"
    )
    assert [function.name for function in parsed.functions] == ["total"]


def test_a_php_function_that_holds_markup_stays_whole():
    [function] = extract("<?php function row($a) { ?>\n<li><?= $a ?></li>\n<?php }", "php").functions
    assert (function.name, function.end_line) == ("row", 3)


@pytest.mark.parametrize(("text", "language"), [("<p>{{ a }}</p>", "jinja"), ("x = 1\nf(x)", "lua")])
def test_a_snippet_without_functions_is_one_body(text, language):
    [body] = extract_snippet(text, language).functions
    assert ("".join(spellings(body)), body.language) == ("".join(text.split()), language)
