"""Templates as tokens and statements. In the samples, « and » enclose a statement, and ° follows a local."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clonelens.core.tokens import KIND_MASK, Role, TokenKind
from clonelens.syntax.languages import LANGUAGES
from tests.parsing import assert_sound, extract, marked_again, values, written

TEMPLATES = [name for name, row in LANGUAGES.items() if row.group == "markup"]
SAMPLES = {
    "html": """<!DOCTYPE html>«<ul a="1>2">«<li>«One» «{{ a }}»»«<li>«1 < 2»«<br>»»</ul>»
        «<Input>«x»</Input>»""",
    "vue": """«<template>«<a v-if="a > b" @click="go">«{{ a < b ? "}" : c }}»</a>»</template>»""",
    "svelte": """«{#each rows as row}«<A on:x={() => a > "}"} />»{:else}«{@html b}»{/each}»""",
    "astro": """«<ul>«{rows.map((row) => { return a ? («<li>«{row}»</li>») : («<b />»); })}»</ul>»""",
    "angular": """«@if (a) { «<b>«{{ a }}»</b>» } @else { «No» }» «<i>«me@if.org»</i>»""",
    "aspx": """«<% if (a) { %>«<asp:Label runat="server" />»<% } %>»""",
    "blade": """«@section('a', 'b')» «@section('c') «@forelse ($a as $b) «{!! $b !!}»
        @empty «<a @click="x">«a@b.c»</a>»
        @endforelse» «@can('edit') «@csrf» @endif» @stop»""",
    "eex": """«<%= for a <- b do %>«<.link to={@a}>«<%= a %>»</.link>»<% end %>»""",
    "ejs": """«<% rows.forEach((row) => { %>«<% if (a) { %>«x»<% } else { %>«<%= "{" %>»<% } %>»<% }) %>»""",
    "erb": """«<%= form_for a do |f| %>«<%= f.end if b %>»«<% case a when 1 %>«x»<% when 2 %>«y»<% end %>»
        «<% a.each { |b| %>«<%= link_to "do", if: c %>»<% } %>»<% end %>»""",
    "freemarker": """«<#list a as b>«<#if (b > 1)>«${b}»<#else>«<@c.d e="f"/>»</#if>»</#list>»""",
    "go-template": """«{{- range .A}}«{{if .B}}«<b>«{{.}}»</b>»
        {{else if .C}}«{{template "d"}}»{{end}}»{{end -}}»""",
    "handlebars": """«{{#each a}}«{{{b}}}»{{else}}«{{> c}}»{{/each}}»«{{^d}}«e»{{/d}}»""",
    "jinja": """«{% for a in b %}«{% set c = 1 %}»«{%- if a -%}«x»{% elif c %}«y»{% endif %}»{% endfor %}»""",
    "jsp": """«<c:if test="${a > 1}">«<% for (A a : b) { %>«${a}»<% } %>»</c:if>»""",
    "liquid": """«{% unless a %}«{% assign b = 1 %}»{% else %}«{{ c }}»{% endunless %}»""",
    "php-template": """«<?php foreach ($a as $b): ?>«<?php if ($b) { ?>«<?= "?>" ?>»<?php } else { ?>«x»
        <?php } ?>»<?php endforeach ?>»""",
    "razor": """«@{ «var a = new List<B> { 1 };» }»
«@foreach (var b in a) {
    «if (b.C) { «<p>«@b.D("}")» «{ a@b.c }»</p>» } else { «<br>» }»
    «count++;»
}»
«@section Scripts { «<i>«@(a < 1)»</i>» }»""",
    "smarty": """«{foreach $a as $b}«{include file="c"}»{foreachelse}«{ x }»{/foreach}»""",
    "twig": """«{% block a %}«<a {% if b %}hidden{% endif %}>«{{ c|d }}»</a>»{% endblock a %}»""",
    "twirl": """«@a.map { b => «@if(b.c) { «<p>«@b»</p>» } else { «{x}» }» }»""",
}


@pytest.mark.parametrize("language", TEMPLATES)
def test_statements(language):
    assert marked_again(SAMPLES[language], language) == SAMPLES[language]


@pytest.mark.parametrize("language", sorted(set(TEMPLATES) - {"php-template"}))
def test_an_html_file_or_a_template_has_one_group_and_knows_its_comments(language):
    row = LANGUAGES[language]
    text = f"<p>{row.comment} <b>a note</b> {row.comment_end}<!-- more --></p>"
    assert values(text, language) == values("<p></p>", "html")


@pytest.mark.parametrize(
    "language",
    ["jinja", "go-template", "handlebars", "ejs", "erb", "php-template", "angular", "freemarker", "smarty"],
)
def test_the_syntax_of_an_html_file_is_told_by_its_tags(language):
    assert marked_again(SAMPLES[language], "html") == SAMPLES[language]


@pytest.mark.parametrize(
    "sample",
    [
        "«<div>«<b>«<i>«x»»</b>»«</i>»«<span>«y»»</div>»«</p>»",
        "«<table>«<tr>«<td>«a»»«<td>«b»»»«<tr>«<td>«c»»»</table>»",
        "«<div>«{% if a %}«<div a>»{% else %}«<div b>»{% endif %}»«x»«</div>»«y»</div>»",
        "«<a>«{% if a %}«<a>»{% endif %}»«x»«{% if a %}«</a>»{% endif %}»</a>»",
        "«{% if a %}»«<p>«x»</p>»«{% endfor %}»",
        "«<h{{ n }}>«x»</h{{ n }}>»«<div>«unclosed»»",
        '«<script type="text/template">«<p>«x»</p>»</script>»',
    ],
)
def test_untidy_tags_nest_as_they_were_meant(sample):
    assert marked_again(sample, "jinja") == sample


def test_tokens_and_roles():
    parsed = extract('<a data-id="1 2" for=b>Two words {{ n + "s" }}</a>', "html")
    tokens = parsed.file.tokens
    words = list(zip(written(parsed, 0), tokens.values & KIND_MASK, tokens.roles, strict=True))
    assert [word for word, kind, _ in words if kind == TokenKind.STRING] == ['"1 2"', "Two words", '"s"']
    assert [word for word, _, role in words if role & Role.LABEL] == ["a", "data-id", "for", "b", "a"]
    assert [word for word, _, role in words if role & Role.MARKUP] == ["<", "Two words", "{"]


def test_wrapping_quotes_and_trimming_change_nothing_but_words_do():
    plain = values('<p class="a b">One two, three{% if a %}<br>{% endif %}</p>', "jinja")
    wrapped = "<p\n  class=' a\n    b'\n>\n  One\n\ttwo,\n  three\n{%- if a -%}\n<br />{% endif %}</p>\n"
    assert values(wrapped, "jinja") == plain
    assert values("<p>One two</p>", "html") != values("<p>Onetwo</p>", "html")


def test_styles_data_drawings_and_imports_are_not_compared():
    text = """{% load static %}<style>p { a: b }</style><script type="application/ld+json">{"a": 1}</script>
    <svg><path d="M1 2"/></svg>{% comment %}<p>{% endcomment %}"""
    expected = '<style></style><scripttype="application/ld+json"></script><svg></svg>'
    assert "".join(written(extract(text, "jinja"))) == expected


def test_what_a_template_is_given_or_binds_is_local():
    sample = "«{% for row° in order°.rows %}«{{ row°|upper }}»{% endfor %}»"
    assert marked_again(sample, "jinja") == sample


PAGE = "<!DOCTYPE html>\n<html>\n<head>\n%s\n</head><body><p>a</p></body></html>"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (PAGE % '<meta name="generator" content="Docutils 0.19" />', "generated"),
        (PAGE % "<!-- Generated by javadoc (17) -->", "generated"),
        (PAGE % "<title>Code coverage report for src</title>", "generated"),
        (PAGE % '<script src="_static/documentation_options.js?v=1"></script>', "generated"),
        ("<!-- This file was automatically generated. -->\n<p>a</p>", "generated"),
        (PAGE % ('<div class="a"><span>b</span></div>' * 200), "minified"),
        (PAGE % '<title>{{ a }}</title><meta name="generator" content="Shop">', None),
        (PAGE % '<meta name="generator" content="{{ version }}">', None),
        (PAGE % f'<img src="data:{"aGk" * 500_000}"><svg>{"<path d=M1/>" * 500}</svg>', None),
    ],
    ids=range(9),
)
def test_pages_that_a_tool_wrote_are_skipped(text, reason):
    assert extract(text, "html").skipped == reason


WORDS = """<a> </a> <li> <b c=" " ' > <script> </script> <style> <!-- --> {{ }} {% %} if end endif else { } (
) @if @ @code <% %> <?php ?> do {#if {/if} --- f(){} function x é"""
PIECES = [*WORDS.split(), "\n", " "]


@settings(max_examples=400)
@given(st.sampled_from([*TEMPLATES, "php"]), st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_gives_ordered_tokens_and_nested_statements_inside_regions(language, pieces):
    assert_sound(extract("".join(pieces), language))
