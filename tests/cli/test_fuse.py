import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clonelens.cli.main import main
from clonelens.core.errors import CloneLensError
from clonelens.reports.pair_lists import read_pair_list
from tests.support import write

HEADER = "path_a,start_a,end_a,path_b,start_b,end_b,score"
FIRST = f"{HEADER}\nsrc/é.py,1,9,b.py,1,9,0.9\nb.py,1,9,c.py,10,19,0.7\nc.py,1,9,c.py,10,19,0.5\n"
SECOND = (
    f"{HEADER},type,confidence\nc.py,10,19,b.py,1,9,0.6,ST3,likely\n=x.py,1,2,y.py,3,4,0.2,MT3,possible\n"
)


@pytest.fixture
def fuse(project, capsys):
    def run(first, *options):
        write(project, {"first.csv": first, "second.csv": SECOND})
        code = main(["fuse", "first.csv", "second.csv", *options])
        out, error = capsys.readouterr()
        return error if code else [",".join(row) for row in csv.reader(io.StringIO(out))]

    return run


def test_pairs_merge_whichever_way_round_they_are_listed(fuse):
    assert fuse(FIRST) == [
        f"{HEADER},type,confidence",
        "b.py,1,9,c.py,10,19,1.5,ST3,likely",
        "b.py,1,9,src/é.py,1,9,1,,",
        "./=x.py,1,2,y.py,3,4,0,MT3,possible",
        "c.py,1,9,c.py,10,19,0,,",
    ]


def test_method_weights_and_top_k_apply(fuse):
    options = "--method non-norm_max --weight 2 --weight 1 --top-k 1"
    assert fuse(FIRST, *options.split())[1:] == ["b.py,1,9,src/é.py,1,9,1.8,,"]


@pytest.mark.parametrize(
    "saved",
    [
        FIRST.encode("utf-16"),
        FIRST.encode("cp1252"),
        FIRST.replace("\n", "\r\n").encode("utf-8-sig"),
        "sep=;\n" + FIRST.replace(",", ";").replace(";0.", ";0,"),
        "My clones\n\n" + FIRST.replace(",", "\t") + "\t\t\n# the end\n",
        FIRST.replace("path_a", "Path A").replace(",", " , ").replace("src/", ".\\src\\"),
        FIRST.replace("0.9", "90%").replace(",19,", ",19.0,"),
        FIRST + FIRST + "b.py,1,9,src/é.py,1,9,0.1\n",
    ],
)
def test_a_list_as_people_save_it_gives_the_same_result(fuse, saved):
    assert fuse(saved) == fuse(FIRST)


def test_a_path_matches_in_either_unicode_form_and_lines_may_be_grouped(fuse, project):
    write(project, {"third.csv": f'{HEADER}\nsrc/e\u0301.py,1,"1,209",b.py,1,9,0.5\n'})
    merged = fuse(FIRST.replace("é.py,1,9", "é.py,1,1209"), "third.csv", "--method=non-norm_sum")
    assert merged[1] == "b.py,1,9,src/é.py,1,1209,1.4,,"


@pytest.mark.parametrize("empty", ["", HEADER])
def test_an_empty_list_is_no_error(fuse, empty):
    assert len(fuse(empty)) == 3


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (FIRST.replace("score", "rank"), "first.csv: no column score"),
        (FIRST.replace("0.7", "nan"), "first.csv:3: score is 'nan'"),
        (FIRST.replace("0.7", "0,7"), "first.csv:3: more cells than columns"),
        (FIRST.replace(",0.7", ""), "first.csv:3: no value for score"),
        (FIRST.replace(",10,", ",1.000,"), "first.csv:3: start_b is '1.000'"),
    ],
)
def test_a_faulty_list_is_refused_with_its_line(fuse, saved, message):
    assert message in fuse(saved)


@given(st.sampled_from(["", HEADER, HEADER + "\n"]), st.text(',;"\n\r\0#1.a% -', max_size=60))
def test_any_text_is_read_or_refused(tmp_path_factory, start, text):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text(start + text)
    with suppress(CloneLensError):
        assert all(first <= second for first, second in read_pair_list(path))
