"""Handlers, callbacks and blocks. In the samples, WORK stands for some statements of the language."""

import pytest

from clonelens.core.tokens import Role
from clonelens.diff.forms import logic_of
from clonelens.evaluation.pieces import dissect
from tests.parsing import extract, extract_snippet, spellings

BRACED = """
  total = 0;
  if (weigh(order) > limit) { total += price(order) * rate(order, limit); }
  record(order, total - fee(order, 3));
  report("settled", total, limit);
"""
INDENTED = "total + price(order) * rate(order, limit) if weigh(order) > limit else fee(order, 3) - 1"
WORK = {
    "python": INDENTED,
    "ruby": BRACED.replace(") { ", ")\n").replace("; }", "\nend"),
    "php": BRACED.replace("total", "$total"),
    "swift": BRACED.replace(";", ""),
}
AROUND = "prepare(a, b, c); check(a + b, c * d); finish(a, d - 1);"


def functions(text, language="javascript"):
    return extract(text.replace("WORK", WORK.get(language, BRACED)), language).functions


def names(text, language="javascript"):
    return [function.name for function in functions(text, language)]


@pytest.mark.parametrize(
    ("language", "text", "name", "underlined"),
    [
        (
            "javascript",
            "router.post('/orders', auth, async (a) => {WORK});",
            'router.post("/orders")',
            "router.post",
        ),
        ("javascript", "app.get(\n'/',\nguarded(function (a) {WORK}));", 'app.get("/")', "function (a)"),
        ("javascript", "export default withAuth(async (a) => {WORK});", "withAuth(...)", "withAuth"),
        ("javascript", "(function () {WORK})();", "(anonymous)", "function ()"),
        ("javascript", "const total = (() => {WORK})();", "total", "total"),
        ("javascript", "table['sum'] ??= 1; load().then((a) => {WORK});", "then(...)", "then"),
        ("typescript", "export const POST = wrap<A>(a, async () => {WORK});", "POST.wrap(...)", "wrap"),
        (
            "typescript",
            "router({ add: open.input(A).mutation((a) => {WORK}) });",
            "add.mutation(...)",
            "mutation",
        ),
        ("tsx", "render(<a onClick={() => {WORK}} />);", "onClick", "onClick"),
        ("ruby", "post '/orders' do |a|WORK end", 'post("/orders")', "post"),
        ("ruby", "class A\nscope :due, ->(a) {WORK}\nend", "A.scope(:due)", "scope"),
        ("python", "rows.sort(key=lambda order: WORK)", "rows.sort(key)", "rows.sort"),
        ("php", "<?php Route::get('/a', function ($a) {WORK});", 'Route.get("/a")', "Route::get"),
        ("php", "<?php return ['pay' => function ($a) {WORK}];", "pay", "'pay'"),
        ("kotlin", 'val a = b.route("/a") { a ->WORK}', 'a.b.route("/a")', "b.route"),
        ("kotlin", "val fee by lazy {WORK}", "fee.lazy(...)", "lazy"),
        ("swift", 'app.get("a") { a inWORK}', 'app.get("a")', "app.get"),
        (
            "go",
            'package p\nfunc f() { AROUND; mux.Handle("/a", F(func() {WORK})) }',
            'f.mux.Handle("/a")',
            "mux.Handle",
        ),
        ("go", "package p\nfunc f() { AROUND; go func() {WORK}() }", "f.go", "go"),
        (
            "java",
            "class A { void f() { AROUND all.forEach(a -> {WORK}); } }",
            "A.f.all.forEach(...)",
            "all.forEach",
        ),
        ("csharp", 'app.MapGet("/a", async (a) => {WORK});', 'app.MapGet("/a")', "app.MapGet"),
        ("csharp", "button.Click += delegate {WORK};", "button.Click", "Click"),
        ("rust", "fn f() { AROUND thread::spawn(move || {WORK}); }", "f.thread.spawn(...)", "thread::spawn"),
        (
            "cpp",
            "void f() { AROUND pool.post([&](int a) mutable -> int {WORK}); }",
            "f.pool.post(...)",
            "pool.post",
        ),
        ("cpp", 'void f() { AROUND table["sum"] = [this] {WORK}; }', "f.sum", '"sum"'),
    ],
)
def test_it_is_named_by_what_it_is_passed_to(language, text, name, underlined):
    *outer, function = functions(text.replace("AROUND;", "AROUND").replace("AROUND", AROUND), language)
    assert (function.name, function.trivial) == (name, None)
    assert function.file.between(function.name_start, function.name_end) == underlined
    assert function.line_of(function.name_start) == function.start_line
    assert function.is_unnamed
    assert not function.is_first_release_function
    assert all(one.is_first_release_function and not one.is_unnamed for one in outer)


def test_its_body_and_logic_are_those_of_a_named_function():
    [named], [unnamed] = functions("function f(order) {WORK}"), functions("on(\nfunction (order) {WORK});")
    assert named.key == unnamed.key
    assert logic_of(named).symbols[1:] == logic_of(unnamed).symbols
    assert dissect(unnamed).parameters == ["order"]
    assert not dissect(unnamed).can_be_renamed


def test_a_long_subject_is_cut_to_one_short_line():
    [name] = names("run(`select *\n  from " + "orders, " * 50 + "`, () => {WORK});")
    assert name == 'run("select * from orders, orders, orders, orders,...")'


def test_it_changes_neither_the_name_nor_the_locals_of_a_named_function_inside():
    inner = "function tax() { return order(1); }"
    [alone] = functions(inner)
    handler, nested = functions(f"get('/', (order) => {{ {inner} WORK tax(); }});")
    assert (nested.name, nested.key) == ("tax", alone.key)
    assert logic_of(nested).symbols == logic_of(alone).symbols
    assert handler.file.tokens.roles[handler.last - 5] & Role.LOCAL


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rows.map((row) => row.price * row.count + fee(row));", []),
        ("const save = useCallback(() => {WORK}, []);", ["save"]),
        ("function save() { return locked(async () => {WORK}); }", ["save"]),
        ("get('/', (a) => locked(() => {WORK}));", ['get("/")']),
        ("(function () { function a() {WORK} start(a, 1, 2); })();", ["a"]),
        (
            "group('/', () => { get('/a', () => {WORK}); get('/b', () => {WORK}); });",
            ['get("/a")', 'get("/b")'],
        ),
    ],
)
def test_tiny_ones_wrappers_and_groups_are_no_functions_of_their_own(text, expected):
    assert names(text) == expected


@pytest.mark.parametrize(
    ("language", "text", "is_test"),
    [
        ("javascript", "describe('a', () => { it.only('b', async () => {WORK}); });", True),
        ("javascript", "describe('a', () => { function helper() {WORK} });", True),
        ("javascript", "test.each([1, 2])('a', (b) => {WORK});", True),
        ("javascript", "beforeEach(() => {WORK});", True),
        ("ruby", "RSpec.describe Order do\nlet(:a) doWORK end\nend", True),
        ("javascript", "schema.test('a', (b) => {WORK});", False),
        ("kotlin", "val a = context.run {WORK}", False),
    ],
)
def test_callbacks_of_test_frameworks_are_tests(language, text, is_test):
    assert {function.is_test for function in functions(text, language)} == {is_test}


@pytest.mark.parametrize(
    ("language", "block", "line"),
    [
        ("ruby", "Rails.application.routes.draw do\n%send", "get 'a', to: 'b#c', if: :d\n"),
        ("ruby", "create_table :a do |t|\n%send", "t.string :name, null: false\n"),
        ("kotlin", "dependencies {\n%s}", "implementation(libs.androidx.core)\n"),
        ("php", "<?php Schema::create('a', function (Blueprint $t) {\n%s});", "$t->string('a')->unique();\n"),
        ("csharp", "model.Entity<A>(e => {\n%s});", "e.Property(p => p.Name).HasMaxLength(80);\n"),
    ],
)
def test_a_block_of_declarations_is_left_out(language, block, line):
    assert [function.trivial for function in functions(block % (line * 6), language)] == ["declarations"]


def test_a_handler_that_only_relays_a_call_is_left_out():
    text = """socket.on("pause", async (id, reply) => {
      try { await pause(socket.user, id); %s reply({ ok: true }); }
      catch (error) { reply({ ok: false, message: error.message }); }
    });"""
    assert [one.trivial for one in functions(text % "")] == ["relays a call"]
    assert [one.trivial for one in functions(text % "if (id) { notify(id); }")] == [None]


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("IGNORE\nget('/a', () => {WORK});\nget('/b', () => {WORK});", ["twin", None]),
        ("IGNORE\nget(\n'/a',\n() => {WORK});\nget('/b', () => {WORK});", ["twin", None]),
        ("get('/a', () => {WORK});\nget('/b', () => {\nIGNORE\nWORK});", [None, "twin"]),
        (f"IGNORE\nfunction f() {{ {AROUND}\nall.map(() => {{WORK}}); }}", ["twin", "twin"]),
        (f"function f() {{ {AROUND}\nall.map(() => {{\nIGNORE\nWORK}}); }}", ["twin", "twin"]),
    ],
)
def test_an_ignore_comment_accepts_it(text, reasons):
    assert [one.accepted for one in functions(text.replace("IGNORE", "// clonelens: ignore twin"))] == reasons


def test_a_snippet_of_statements_stays_one_body():
    [function] = extract_snippet(f"{AROUND}\nall.forEach((a) => {{{BRACED}}});", "javascript").functions
    assert spellings(function)[0] == "prepare"
