import json

from clonelens.cli.main import main
from tests.support import SETTLE, write


def test_it_says_where_each_setting_comes_from(project, private_cache, capsys):
    write(project, {"a.py": SETTLE, "clonelens.toml": "min-tokens = 30\ntop-n = 2", "sub/clonelens.toml": ""})
    write(project, {"sub/b.go": ""})
    assert main(["doctor", "--profile", "fast", "--top-n", "4", "--device", "cpu"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    for fact in (
        "min-tokens 30 (from clonelens.toml)",
        "top-n 4 (from --top-n)",
        "go 1, python 1",
        "device cpu",
    ):
        assert fact in text
    assert str(private_cache) in text and "sub/clonelens.toml" in text


def test_a_missing_model_is_a_problem_only_where_it_stops_a_scan(project, tmp_path, capsys):
    options = ["doctor", "--format", "json", "--model-dir", str(tmp_path)]
    for more, code, state in (([], 0, "note"), (["--encoder", "minilm"], 2, "problem")):
        assert main([*options, *more]) == code
        model = json.loads(capsys.readouterr().out)["models"][-1]
        assert model["state"] == state and "clonelens models download minilm" in model["value"]


def test_bad_settings_do_not_hide_the_rest(project, capsys):
    write(project, {"clonelens.toml": "min-token = 3"})
    assert main(["doctor"]) == 2
    text = capsys.readouterr().out
    assert "did you mean 'min-tokens'" in text and "Cache" in text and "1 problem found" in text
