import json
import shutil
import tarfile

import pytest

from clonelens.cli.main import main
from clonelens.engine.engine import Engine
from clonelens.evaluation.labels import Record
from clonelens.evaluation.records import as_functions
from tests.parsing import spellings
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SHORTEST_PATH, write

SOURCES = {"a": SETTLE, "b": SETTLE_EDITED, "c": SHORTEST_PATH, "d": PARSE_HEADERS}
LOCATIONS = "path_a,start_a,end_a,path_b,start_b,end_b,label\na.py,1,15,b.py,2,16,1\nc.py,1,15,d.py,1,13,0\n"
COMPANY = "private_path,private_start_line,private_end_line,os_path,os_path_start_line,os_path_end_line"


def jsonl(sources, groups=None):
    return "".join(
        json.dumps({"id": name, "language": "python", "code": code, "group": groups and groups[name]}) + "\n"
        for name, code in sources.items()
    )


@pytest.fixture
def run(project, capsys):
    def run(*arguments):
        code = main(["eval", "--profile", "fast", "--workers", "1", *arguments])
        return (code, *capsys.readouterr())

    return run


@pytest.fixture
def evaluate(run):
    def evaluate(*arguments):
        code, output, errors = run(*arguments, "--format", "json")
        assert code == 0, errors
        return [
            result | {name: metric["value"] for name, metric in result["metrics"].items()}
            for result in json.loads(output)["results"]
        ]

    return evaluate


@pytest.fixture
def pair_set(project):
    sources = SOURCES | {"e": "def one(x):\n    return x + 1", "f": "def two(x):\n    return x + 1"}
    pairs = "a,b,label,type\na,b,1,edited\ne,f,1,<i>tiny</i>|\nc,d,0,\n"
    write(project, {"set/functions.jsonl": jsonl(sources), "set/pairs.csv": pairs})


def test_only_what_the_pipeline_reports_is_found(pair_set, evaluate):
    (result,) = evaluate("set")
    assert (result["recall"], result["recall_edited"], result["precision"]) == (0.5, 1, 1)
    assert [(one["a"], one["reason"]) for one in result["missed"]] == [("e", "too small")]
    (result,) = evaluate("set", "--min-score", "0", "--min-tokens", "1", "--min-lines", "1")
    assert (result["recall"], [one["a"] for one in result["falsely_reported"]]) == (1, ["c"])


def test_an_archive_reads_as_its_folder_does(pair_set, evaluate):
    shutil.make_archive("set", "xztar", base_dir="set")
    assert evaluate("set.tar.xz")[0]["metrics"] == evaluate("set")[0]["metrics"]


def test_an_archive_cannot_write_outside_its_folder(pair_set, run):
    with tarfile.open("set.tar.xz", "w:xz") as archive:
        archive.add("set/pairs.csv", "../pairs.csv")
    code, _, errors = run("set.tar.xz")
    assert code == 2 and "cannot unpack set.tar.xz" in errors


def test_floors_decide_the_exit_code_and_the_report_is_still_written(pair_set, run):
    assert run("set", "--fail-under", "recall=50%", "--fail-under", "precision=1")[0] == 0
    code, output, errors = run("set", "--fail-under", "recall=0.51")
    assert code == 1 and "recall is 50%, under 51%" in errors and "50.0%" in output


@pytest.mark.parametrize(
    "floor", ["recal=1", "map@r=0", "recall=90", "recall", "recall=nan", "false_positive_rate=0"]
)
def test_a_floor_that_means_nothing_is_an_error(pair_set, run, floor):
    code, output, errors = run("set", "--fail-under", floor)
    assert (code, output) == (2, "") and "--fail-under" in errors


def test_a_missing_model_is_an_error(pair_set, project, run):
    (project / "models").mkdir()
    code, output, errors = run("set", "--profile=deep", "--encoder", "minilm", "--model-dir", "models")
    assert (code, output) == (2, "") and "minilm" in errors


def test_labels_stay_text_in_pages(pair_set, run):
    page, markdown = run("set", "--format", "html")[1], run("set", "--format", "markdown")[1]
    assert "<polyline" in page and "&lt;i&gt;tiny" in page and "<i>" not in page
    assert r"\<i\>tiny\</i\>\|" in markdown


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("pairs.csv", "a,b\na,z\n", "pairs.csv:2: no record has the id 'z'"),
        ("pairs.csv", "a,b,label\na,b,maybe\n", "expected 1 or 0"),
        ("pairs.csv", "a,b,label\na,b,1\nb,a,0\n", "both true and false"),
        ("pairs.csv", "a,b,label\na,b,1\nc,d\n", "pairs.csv:3: the label is ''"),
        ("pairs.csv", "a,b\n", "no true pair"),
        ("functions.jsonl", "{", "functions.jsonl:1"),
        ("functions.jsonl", jsonl(SOURCES) * 2, "used twice"),
        ("functions.jsonl", '{"id": 1, "language": "klingon", "code": ""}', "unknown language"),
    ],
)
def test_bad_data_is_named(pair_set, project, run, name, content, message):
    write(project, {f"set/{name}": content})
    code, _, errors = run("set")
    assert code == 2 and message in errors and errors.count("\n") == 1


@pytest.mark.parametrize(
    "table",
    [
        LOCATIONS,
        LOCATIONS.replace(",", ";").replace("\n", "\r\n").upper().replace(".PY", ".py").encode("utf-16"),
    ],
)
def test_labelled_locations_ignore_the_settings_around_them(project, evaluate, table):
    names = str.upper if isinstance(table, bytes) else str
    write(project, {f"tests/{names(name)}.py": code for name, code in SOURCES.items()})
    write(project, {"tests/labels.csv": table, "clonelens.toml": "min-tokens = 900", ".gitignore": "tests/"})
    (result,) = evaluate("tests/labels.csv")
    assert (result["recall"], result["recall@N"], result["false_positive_rate"]) == (1, 1, 0)


def test_labelled_files_must_exist(project, run, evaluate):
    write(project, {"labels.csv": LOCATIONS} | {f"src/{name}.py": code for name, code in SOURCES.items()})
    assert "labels.csv:2: no file 'a.py'" in run("labels.csv")[2]
    assert evaluate("labels.csv", "--root", "src")[0]["recall"] == 1
    write(project, {"labels.csv": LOCATIONS.replace("a.py,1,15", "a.py,40,55")})
    assert evaluate("labels.csv", "--root", "src")[0]["missed"][0]["reason"] == "no function there"


def test_a_copy_in_another_case_competes_only_when_pooled(project, evaluate):
    files = {"1/private/a.py": SETTLE, "1/open_source/b.py": SETTLE_EDITED}
    files |= {"2/private/c.py": SHORTEST_PATH, "2/open_source/d.py": SHORTEST_PATH + SETTLE + SETTLE_EDITED}
    rows = ["1/private/a.py,1.0,15.0,1/open_source/b.py,1,16,function"]
    rows += [
        "2/private/c.py,1,15,2/open_source/d.py,1,15,function",
        "2/private/c.py,5,9,2/open_source/d.py,5,9,block",
    ]
    write(project, files | {"set.csv": "\n".join([COMPANY + ",granularity", *rows])})
    per_case, pooled = evaluate(".")
    assert (per_case["name"], per_case["recall@N"], per_case["metrics"]["recall"]["count"]) == (
        "set (per-case)",
        1,
        2,
    )
    assert (pooled["recall@N"], pooled["recall@2N"]) == (0.5, 1)


def test_groups_give_map_at_r(project, evaluate):
    sources = SOURCES | {"d": SHORTEST_PATH.replace("cost", "length") + PARSE_HEADERS[:60]}
    write(project, {"functions.jsonl": jsonl(sources, {"a": 1, "b": 1, "c": 2, "d": 2})})
    assert evaluate(".")[0]["map@r:python"] == 1
    write(project, {"functions.jsonl": jsonl(sources, {"a": 1, "b": 2, "c": 1, "d": 2})})
    assert evaluate(".")[0]["map@r"] == 0


def test_a_whole_file_is_one_function_without_its_telling_names(project):
    code = """class Cache {
        int get(int key) { return evict(key) + map.get(1); }
        int evict(int age) { return age; }
    }"""
    with Engine(["."], {"profile": "fast"}) as engine:
        ((text, function),) = as_functions(engine, [Record("1", "java", code)], hide_names=True)
    assert "".join(spellings(function)) == "returnf2(p0)+map.get(1);returnp1;"
    assert "Cache" not in text and "evict" not in text


def test_injection_is_seeded_and_leaves_the_files_alone(project, evaluate):
    files = {"a.py": SETTLE, "c.py": SHORTEST_PATH, "d.py": PARSE_HEADERS}
    write(project, files)
    first, second = (evaluate("--inject", ".")[0] for _ in range(2))
    assert first["metrics"] == second["metrics"] and first["metrics"]["recall"]["count"] == 18
    assert first["recall_T1:python"] == 1 and first["recall_T3"] > 0.5
    assert {path.name: path.read_text() for path in project.iterdir()} == files
    strict = evaluate("--inject", ".", "--min-score", "1")[0]
    assert (strict["recall_T1"], strict["recall_T3"]) == (1, 0) and "def " in strict["missed"][0]["code"]


def test_injection_needs_something_to_copy_and_to_measure(project, run):
    write(project, {"a.py": "def one(x):\n    return x + 1"})
    assert "no function of 50 tokens" in run("--inject", ".")[2]
    write(project, {"a.py": SETTLE})
    assert run("--inject", ".", "--fail-under", "recall:go=0.5")[0] == 2
