import json
from pathlib import Path

import pytest

pytest.importorskip("statsmodels")

from clonelens.core.errors import CloneLensError
from clonelens.research.study.analysis import analyse
from clonelens.research.study.existing import read_results
from clonelens.research.study.observations import Observations, Trial
from clonelens.research.study.render import RENDERERS
from clonelens.research.study.statistics import paired_test, regress

PUBLISHED = Path(__file__).with_name("published.csv")


def study_of(path):
    return analyse(read_results(str(path), ("c", "cpp", "java"), None))


@pytest.fixture(scope="module")
def paper():
    return study_of(PUBLISHED)


def test_borda_count_is_table_7(paper):
    assert {
        one.encoder: (*one.ranks.values(), one.total, round(one.deviation, 2)) for one in paper.standings
    } == {
        "cubert": (3, 2, 3, 22, 0.58),
        "codet5p-110m": (1, 1, 7, 21, 3.46),
        "spt-code": (2, 3, 4, 21, 1.0),
        "codet5": (4, 4, 1, 21, 1.73),
        "starencoder": (6, 5, 2, 17, 2.08),
        "graphcodebert": (5, 6, 5, 14, 0.58),
        "codebert": (4, 7, 6, 13, 1.53),
        "codet5p-220m": (7, 8, 8, 7, 0.58),
        "c4": (8, 9, 9, 4, 0.58),
    }
    assert paper.recommendation.setting == 'encoder = ["cubert"]\n'


def test_ols_is_the_papers(paper):
    fit = paper.regression
    assert (round(fit.r2, 3), round(fit.adjusted_r2, 3), round(fit.f_p, 3)) == (0.445, 0.313, 0.022)
    assert [round(one.ols, 2) for one in fit.effects] == [-13.40, -5.39, -6.41, -8.12, 12.11]
    assert [round(one.p, 3) for one in fit.effects] == [0.002, 0.134, 0.013, 0.014, 0.005]


def test_elastic_net_is_the_papers(paper):
    fit = paper.regression
    assert (fit.alpha, fit.l1_ratio, round(fit.elastic_net_r2, 3)) == (0.1, 0.1, 0.347)
    assert [round(one.elastic_net, 2) for one in fit.effects] == [-6.27, -0.49, -4.42, -3.55, 5.33]


def test_table_14s_differences_are_not_normal_and_favour_ensembles(paper):
    [result] = [one.result for one in paper.comparisons if one.unit == "pair and method"]
    assert (result.count, round(result.mean, 2), round(result.normality_p, 3)) == (18, 0.91, 0.014)
    assert result.test == "Wilcoxon"
    assert result.p < 0.001


def test_the_manifests_hold_table_3(paper, tmp_path):
    lines = PUBLISHED.read_text().splitlines()[1:]
    (table := tmp_path / "bare.csv").write_text("\n".join(",".join(line.split(",")[:4]) for line in lines))
    assert study_of(table).observations.features == paper.observations.features


def test_a_study_reads_its_own_json(paper, tmp_path):
    (saved := tmp_path / "study.json").write_text(RENDERERS["json"](paper), encoding="utf-16")
    assert study_of(saved) == paper
    saved.write_text(json.dumps({"version": 2}))
    with pytest.raises(CloneLensError, match="newer"):
        study_of(saved)


def test_normal_differences_get_a_t_test_and_equal_ones_none():
    result = paired_test([1, 2, 3, 4, 5])
    assert (result.test, round(result.p, 4)) == ("paired t-test", 0.0132)
    assert paired_test([0, 0, 0, 0]).test is None


def test_features_that_the_encoders_do_not_separate_are_dropped():
    rows = [{"size": size, "twice": 2 * size, "same": 1} for size in (1, 2, 3)] * 2
    fit = regress(rows, [10, 20, 30, 12, 21, 33])
    assert ([one.feature for one in fit.effects], fit.dropped) == (["size"], ["twice", "same"])
    assert regress(rows[:3], [1, 2, 3]) is None


def test_the_better_member_is_chosen_at_each_cutoff():
    trials = [
        Trial("set", ("a",), 50, parts={"recall@10": 20, "recall@50": 80}),
        Trial("set", ("b",), 45, parts={"recall@10": 30, "recall@50": 60}),
        Trial("set", ("a", "b"), 54, "rrf_sum", {"recall@10": 28, "recall@50": 80}),
    ]
    assert analyse(Observations(trials)).gains[0].points == -1


@pytest.mark.parametrize(
    ("fused", "setting"),
    [
        ((62, 71), 'encoder = ["a", "b"]\nfusion = "rrf_sum"\n'),
        ((70, 69), 'encoder = ["a"]\n'),
        ((60.5, 70.5), 'encoder = ["a"]\n'),
    ],
)
def test_an_ensemble_is_recommended_for_a_clear_gain_without_a_loss(fused, setting):
    trials = [
        trial
        for name, alone, together in zip("xy", (60, 70), fused, strict=True)
        for trial in (
            Trial(name, ("a",), alone),
            Trial(name, ("b",), 40),
            Trial(name, ("a", "b"), together, "rrf_sum"),
        )
    ]
    assert analyse(Observations(trials)).recommendation.setting == setting


def test_a_table_may_hold_shares_and_parts(tmp_path):
    (table := tmp_path / "t.csv").write_text("Data set;Encoder;T1;ST3\nmine;CodeT5+ 110M;1;0,5\n")
    [trial] = study_of(table).observations.trials
    assert trial == Trial("mine", ("CodeT5+ 110M",), 75, parts={"T1": 100, "ST3": 50})


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "holds no result"),
        ("x,a,,50\nx,a,,60", "listed twice"),
        ("x,a,,150", "outside 0 to 100"),
        ("x,a,,", "no recall"),
        ("x,a,,50\nx,a + b,rrf_sum,60", "needs a row for b alone"),
        ("x,a,,50\nx,b,,50\nx,a + b,,60", "need a method"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, rows, cause):
    (table := tmp_path / "t.csv").write_text(f"data_set,encoder,method,recall\n{rows}\n")
    with pytest.raises(CloneLensError, match=cause):
        study_of(table)


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_names_stay_text(form):
    report = RENDERERS[form](analyse(Observations([Trial("<b>set", ("<i>a",), 50)])))
    assert "set" in report
    assert not any(tag in report.replace("\\<", "").partition("```")[0] for tag in ("<b>", "<i>"))
