import json
import tomllib

import pytest

pytest.importorskip("statsmodels")

from clonelens.cli.main import main
from clonelens.core.settings import FUSION_METHODS
from clonelens.encoders.transformer import TransformerEncoder
from tests.encoders.tiny_models import install_encoder
from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SHORTEST_PATH, write

FUNCTIONS = {"a": SETTLE, "b": SETTLE_EDITED, "c": SHORTEST_PATH, "d": PARSE_HEADERS}


def test_a_study_embeds_once_and_tries_every_pair_by_every_method(project, monkeypatch):
    for seed, name in enumerate(("one", "two")):
        install_encoder(project / "models", name, seed)
    records = (
        json.dumps({"id": name, "language": "python", "code": code}) for name, code in FUNCTIONS.items()
    )
    write(
        project / "pairs", {"functions.jsonl": "\n".join(records), "pairs.csv": "a,b,label,type\na,b,1,MT3\n"}
    )
    write(project / "lines", {f"{name}.py": code for name, code in FUNCTIONS.items()})
    write(project, {"lines/mine.csv": "path_a,start_a,end_a,path_b,start_b,end_b\na.py,1,15,b.py,1,16\n"})
    embedded, embed = [], TransformerEncoder.embed

    def counting(self, texts, languages):
        embedded.extend((self.name, text) for text in texts)
        return embed(self, texts, languages)

    monkeypatch.setattr(TransformerEncoder, "embed", counting)
    options = "--encoder builtin --encoder one --encoder two --model-dir models"
    assert (
        main(["study", "pairs", "lines", *options.split(), "--format=html", "-os.html", "--json=s.json"]) == 0
    )

    assert len(embedded) == len(set(embedded)) >= 8
    study = json.loads((project / "s.json").read_text())
    trials = study["observations"]["trials"]
    assert len(trials) == 2 * (3 + 3 * len(FUSION_METHODS))
    assert {trial["recall"] for trial in trials if trial["encoders"] == ["builtin"]} == {100}
    assert {one["union"] for one in study["observations"]["differences"]} == {6}
    assert tomllib.loads(study["recommendation"]["setting"]) == {"encoder": ["builtin"]}
    assert "<svg" in (project / "s.html").read_text()


@pytest.mark.parametrize(("options", "pooling"), [([], "mean"), (["--pooling=last"], "last")])
def test_a_study_pools_by_the_mean_unless_told_otherwise(project, monkeypatch, capsys, options, pooling):
    install_encoder(project / "models", "one", manifest='pooling = "first"')
    write(project / "lines", {f"{name}.py": code for name, code in FUNCTIONS.items()})
    write(project, {"lines/mine.csv": "path_a,start_a,end_a,path_b,start_b,end_b\na.py,1,15,b.py,1,16\n"})
    used, embed = set(), TransformerEncoder.embed
    monkeypatch.setattr(
        TransformerEncoder, "embed", lambda one, *rest: used.add(one.pooling) or embed(one, *rest)
    )
    encoders = ["--encoder=builtin", "--encoder=one", "--model-dir=models"]
    assert main(["study", "lines", *encoders, "--format=json", *options]) == 0
    setting = json.loads(capsys.readouterr().out)["recommendation"]["setting"]
    assert used == {pooling} == {tomllib.loads(setting)["pooling"]}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "either data sets or --results"),
        ("data --fusion rrf_sum", "--fusion does not apply"),
        ("--results r.csv --encoder minilm", "--encoder does not apply"),
        ("--results r.csv", "cannot read r.csv"),
    ],
)
def test_a_study_that_cannot_run_says_why(project, capsys, arguments, cause):
    assert main(["study", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
