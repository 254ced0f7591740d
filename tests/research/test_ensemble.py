import csv
import io
import itertools

import numpy as np
import pytest

from clonelens.cli.main import main
from clonelens.core.errors import CloneLensError, ModelUnavailableError
from clonelens.core.results import Confidence
from clonelens.core.settings import FUSION_METHODS, Settings
from clonelens.encoders.loading import load_encoder
from clonelens.engine.engine import Engine
from tests.encoders.tiny_models import install_encoder
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH, write

UNRELATED = {"a.py": SETTLE, "b.py": SHORTEST_PATH, "c.py": PARSE_HEADERS}
ALL = UNRELATED | {"d.py": SETTLE_EDITED, "e.py": SETTLE_RENAMED}
MEASURED = "thresholds.mean = { possible = 0.8, likely = 0.999 }"


@pytest.fixture
def engine(project, tmp_path):
    models = tmp_path / "models"
    for seed, (name, manifest) in enumerate({"one": "", "two": "", "measured": MEASURED}.items()):
        install_encoder(models, name, seed, manifest)
    engines = []

    def open_engine(files, **flags):
        write(project, files)
        engines.append(Engine([project], {"model_dir": str(models), "encoder": ["one", "two"], **flags}))
        engines[-1].load()
        return engines[-1]

    yield open_engine
    for one in engines:
        one.close()


def names(pairs):
    return [pair.a.path[-4] + pair.b.path[-4] for pair in pairs]


@pytest.mark.parametrize("align", [True, False])
@pytest.mark.parametrize("fusion", ["min-max_sum", "z-score_max", "rrf_average"])
def test_a_repository_without_clones_reports_none(engine, fusion, align):
    assert engine(UNRELATED, encoder=["builtin", "one", "measured"], fusion=fusion, align=align).pairs() == []


def test_without_thresholds_or_alignment_it_is_still_quiet(engine):
    assert sorted(names(engine(ALL, align=False).pairs())) == ["ad", "ae", "de"]


def test_fusion_orders_pairs_and_the_cascade_decides(engine):
    deep, fast = engine(ALL).pairs(), engine(ALL, encoder=[], profile="fast").pairs()
    verdicts = [
        {(pair.a.path, pair.b.path, pair.type, pair.confidence) for pair in one} for one in (deep, fast)
    ]
    assert verdicts[0] == verdicts[1] != set()
    assert [pair.score for pair in deep] != [pair.score for pair in fast]


def test_one_encoder_unaligned_scores_the_cosine_of_whole_functions(engine, tmp_path):
    pairs = engine(ALL, encoder=["one"], align=False, min_score=0).pairs()
    encoder = load_encoder("one", Settings(model_dir=str(tmp_path / "models")))
    vectors = dict(zip("abcde", encoder.embed(list(ALL.values()), ["python"] * 5), strict=True))
    expected = {a + b: max(vectors[a] @ vectors[b], 0) for a, b in itertools.combinations("abcde", 2)}
    found = dict(zip(names(pairs), (pair.score for pair in pairs), strict=True))
    assert found == pytest.approx(expected, abs=2e-3)


def test_measured_thresholds_decide_without_alignment(engine):
    everything = engine(ALL, encoder=["measured"], align=False, min_score=0).pairs()
    reported = engine(ALL, encoder=["measured"], align=False).pairs()
    assert names(reported) == names(pair for pair in everything if pair.score >= 0.8) != []
    assert {pair.confidence for pair in reported} == {Confidence.POSSIBLE}


def test_an_unaligned_scan_ranks_as_fuse_does(engine, project, tmp_path, capsys):
    write(project, ALL)

    def run(command):
        assert main(command.split()) == 0
        return capsys.readouterr().out

    scan = f"scan --model-dir {tmp_path / 'models'} --no-align --min-score 0 --top-n 2 --format csv"
    write(project, {f"{name}.csv": run(f"{scan} --encoder {name}") for name in ("one", "two")})
    for method in FUSION_METHODS:
        options = f"--fusion {method} --weight 2 --weight 1"
        scanned, fused = (
            {
                (row["path_a"], row["path_b"]): float(row["score"])
                for row in csv.DictReader(io.StringIO(run(command)))
            }
            for command in (
                f"{scan} --encoder one --encoder two {options}",
                f"fuse one.csv two.csv {options}",
            )
        )
        assert (
            np.corrcoef([(score, fused[pair]) for pair, score in scanned.items()], rowvar=False)[0, 1]
            > 0.99999
        )


def test_after_a_comment_changes_the_result_is_a_fresh_scans(engine, project):
    flags = {"align": False, "min_score": 0}
    running = engine(ALL, **flags)
    before = running.pairs()
    write(project, {"b.py": SHORTEST_PATH.replace("    return None", "    return None  # ledger invoice")})
    (project / "e.py").unlink()
    running.update([str(project)])
    assert running.pairs() == engine({}, **flags).pairs() != before


def test_find_and_twins_work(engine, project):
    running = engine(ALL)
    [(function, twins)] = running.twins([str(project / "a.py")])
    assert sorted(names(twins)) == sorted(names(running.find(function))[:2]) == ["ad", "ae"]


def test_top_k_counts_no_function_against_one_inside_it(engine):
    nested = "def outer():\n" + "".join(f"    {line}\n" for line in SETTLE.splitlines()) + "    return 1\n"
    files = UNRELATED | {"a.py": nested}
    assert len(engine(files, align=False, min_score=0, top_k=1).pairs()) == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"weight": [1]}, "one --weight for each"),
        ({"encoder": ["one", "one"]}, "twice"),
        ({"encoder": ["no"]}, "unknown"),
    ],
)
def test_a_faulty_ensemble_is_refused(engine, flags, cause):
    with pytest.raises(CloneLensError, match=cause):
        engine(ALL, **flags).scan()


def test_the_deep_profile_never_runs_without_codet5p(engine, tmp_path):
    install_encoder(tmp_path / "models", "minilm")
    with pytest.raises(ModelUnavailableError, match="clonelens models export codet5p-110m"):
        engine(ALL, encoder=[], profile="deep").scan()
