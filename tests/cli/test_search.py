import io
import json

import pytest

from clonelens.cli.main import main
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SHORTEST_PATH, clonelens, notebook, write
from tests.utilities import NET, RETRY_AFRESH, SLUG_AFRESH, TEXT, UTILITIES


@pytest.fixture
def run(project, capsys, monkeypatch):
    """Without the transformer, unless a profile is given."""
    write(project, UTILITIES | {"billing.py": SETTLE, "graph.py": SHORTEST_PATH})

    def run(*arguments, stdin="", code=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        profile = () if "--profile" in arguments or arguments[0] == "index" else ("--profile", "fast")
        assert main([*arguments, *profile]) == code
        captured = capsys.readouterr()
        return captured.err if code else captured.out

    return run


@pytest.fixture
def names(run):
    def names(*arguments, **options):
        return [one["name"] for one in json.loads(run(*arguments, "--format", "json", **options))["matches"]]

    return names


def test_a_result_has_its_place_signature_and_documentation(run):
    assert run("search", "format", "a", "number", "of", "bytes").splitlines()[2:5] == [
        "1. web/sizes.ts:5  formatBytes",
        "   function formatBytes(bytes: number, digits = 1): string",
        "   Formats a count of bytes for people.",
    ]


def test_only_the_flag_sets_a_least_score(project, names):
    words = ("search", "title for a number")
    found = names(*words)
    write(project, {"clonelens.toml": "min-score = 0.999"})
    assert names(*words) == found != []
    assert names(*words, "--min-score", "0.999") == []


def test_an_arrow_function_does_not_read_as_an_assignment(project, run):
    write(project, {"ops.js": "const identity = x => x;\nconst vacuum = () => { run(); };\n"})
    lines = run("search", "identity vacuum").splitlines()
    assert {"   identity = x =>", "   vacuum = () =>"} <= set(lines)


def test_json_has_members_with_scores_and_signatures(run):
    document = json.loads(run("search", "slug from a title", "--format", "json"))
    match = document["matches"][0]
    assert document["version"] == 1 and 0.5 < match["score"] <= 1
    expected = {
        "path": "util/text.py",
        "start_line": 4,
        "kind": "function",
        "signature": "def slugify(title)",
    }
    assert match.items() >= (expected | {"weak": False}).items()


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("shortening", "shorten"),  # A name's stem, of a function that is too small for a scan.
        ("waits twice as long", "call_with_backoff"),  # Documentation.
        ("overdue customers", "settle_invoices"),  # The body.
        ("could not post", "settle_invoices"),  # A string.
        ("billing", "settle_invoices"),  # The path.
        ("back off", "call_with_backoff"),
        ("invoke", "call_with_backoff"),
    ],
)
def test_every_part_of_a_function_counts(names, words, name):
    assert names("search", words)[0] == name


def test_weak_results_say_so(run):
    text = run("search", "rotate the encryption keys of a text archive")
    assert text.startswith("Only weak matches") and "  weak\n" in text
    assert run("search", "zebra").startswith("No matches. Try other words.")


def test_a_test_comes_after_what_it_tests(names, project):
    write(
        project,
        {"tests/test_text.py": "def test_slugify_title():\n    assert slugify('A title') == 'a-title'\n"},
    )
    assert names("search", "slugify a title")[:2] == ["slugify", "test_slugify_title"]


def test_it_follows_the_files(names, project):
    assert names("search", "backoff") == ["call_with_backoff"]
    write(project, {"util/net.py": NET.replace("call_with", "run_with")})
    assert names("search", "backoff") == ["run_with_backoff"]
    write(project, {"util/net.py": "", "net.ipynb": notebook("## Retrying", NET)})
    assert names("search", "backoff") == ["call_with_backoff"]


def test_a_file_may_be_saved_in_any_way(run, project):
    clean = run("search", "slug for a url")
    write(project, {"util/text.py": TEXT.replace("\n", "\r\n").replace("    ", "\t").encode("utf-8-sig")})
    assert run("search", "slug for a url") == clean


def test_documentation_cannot_steer_the_terminal(run, project):
    write(project, {"util/text.py": TEXT.replace("Turn a", "\x1b[2JTurn a")})
    assert "\\x1b[2JTurn a title" in run("search", "slug")


def test_paths_narrow_the_search(names):
    assert names("search", "slug or bytes", "--path", "web") == names("search", "slug or bytes", "web")
    assert names("search", "slug or bytes", "web") == ["formatBytes"]


@pytest.mark.parametrize("reference", ["../library", "../library.index"])
def test_against_searches_a_folder_or_an_index(run, names, project, reference):
    write(project.parent, {"library/text.py": TEXT.replace("shorten", "truncate")})
    run("index", "build", "../library", "--output", "../library.index")
    assert names("search", "truncate", "--against", reference) == ["truncate"]
    assert names("search", "backoff", "--against", reference) == []
    assert names("find", "-", "--against", reference, stdin=SLUG_AFRESH)[0] == "slugify"


def test_bad_input_is_one_line(run):
    assert (
        run("search", "?!", code=2) == "clonelens: error: give some words that say what the function does\n"
    )
    assert "no such file" in run("search", "slug", "--path", "missing", code=2)


def test_find_ranks_the_same_job_and_keeps_real_copies_first(run, names, project):
    assert names("find", "-", stdin=RETRY_AFRESH)[0] == "call_with_backoff"
    assert "   def slugify(title)\n   Turn a title" in run("find", "-", stdin=SLUG_AFRESH)
    namesake = "def settle_invoices(invoices, ledger, today):\n    ledger.settle(invoices, due_date=today)\n"
    write(project, {"billing.py": SETTLE_EDITED, "namesake.py": namesake})
    assert names("find", "-", stdin=SETTLE)[0] == "pay_bills"


def test_a_shared_block_gives_way_where_whole_copies_fill_the_list(run, project):
    def kinds():
        return {
            one["kind"] for one in json.loads(run("find", "-", "--format", "json", stdin=SETTLE))["matches"]
        }

    loop = "".join(SETTLE.splitlines(True)[2:13])
    write(project, {"graph.py": SHORTEST_PATH + loop + PARSE_HEADERS.partition("\n")[2]})
    assert "block" in kinds()
    write(project, {f"pay{n}.py": SETTLE_EDITED.replace("0.015", str(n)) for n in range(10)})
    assert kinds() == {"function"}


def test_find_points_prose_to_search(run):
    assert "clonelens search WORDS" in run("find", "-", stdin="retry a request with backoff\n")
    assert "clonelens search" not in run("find", "-", stdin=RETRY_AFRESH)


def test_without_the_model_it_goes_on_and_says_so(project, capsys, tmp_path):
    write(project, UTILITIES)
    assert main(["search", "backoff", "--model-dir", str(tmp_path)]) == 0
    assert "call_with_backoff" in (text := capsys.readouterr().out) and "built-in encoder only" in text


def test_the_transformer_reads_only_a_short_list_and_knows_what_words_mean(names, project, monkeypatch):
    from clonelens.encoders.transformer import TransformerEncoder

    if clonelens("models", "download", "minilm").returncode:
        pytest.skip("MiniLM cannot be downloaded")
    nouns = ["apple", "brick", "cloud", "fence", "glass", "dog", "river", "stone"]
    names_of = [f"feed_{noun}{number}" for noun in nouns for number in range(3)]
    many = [f"unrelated_{number}" for number in range(300)]
    write(project, {"zoo.py": "".join(f"def {name}(animal):\n    act(animal)\n" for name in names_of + many)})
    texts, embed = [], TransformerEncoder.embed
    monkeypatch.setattr(TransformerEncoder, "embed", lambda *given: texts.extend(given[1]) or embed(*given))
    assert "feed_dog" in names("search", "feed the animal, a puppy", "--profile", "default")[0]
    assert 0 < len(texts) <= 81
