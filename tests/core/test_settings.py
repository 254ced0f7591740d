import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clonelens.cli.main import main
from clonelens.core.errors import CloneLensError
from clonelens.core.settings import Configuration, Settings
from tests.support import SETTLE, write

# Every later release must read this file the same way.
VERSION_1 = """
version = 1
profile = "fast"
min-tokens = 30
top_n = 4
exclude = ["migrations/"]

[[overrides]]
paths = ["legacy/**"]
min-tokens = 200
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_holds_until_a_flag_overrides_it(project, encoding):
    write(project, {"clonelens.toml": VERSION_1.replace("\n", "\r\n").encode(encoding)})
    configuration = Configuration(str(project / "src"), {"top_n": 7})
    settings = configuration.settings
    assert (settings.profile, settings.min_tokens, settings.top_n) == ("fast", 30, 7)
    assert configuration.for_file(str(project / "legacy/old/a.py")).min_tokens == 200
    assert configuration.excludes(str(project / "app/migrations"), is_folder=True)
    assert not configuration.excludes(str(project / "app/models.py"), is_folder=False)


@pytest.mark.parametrize("name", ["clonelens.toml", "pyproject.toml"])
def test_a_format_1_file_with_every_key_opens_whole(project, name):
    text = (Path(__file__).parent / "version-1.toml").read_text()
    if name == "pyproject.toml":
        text = "[tool.clonelens]\n" + text.replace("[[overrides]]", "[[tool.clonelens.overrides]]")
    write(project, {name: text})
    configuration = Configuration(str(project))
    assert configuration.settings == Settings(
        profile="fast",
        encoder=("builtin", "minilm"),
        fusion="rrf_max",
        weight=(2, 0.5),
        align=False,
        pooling="last",
        device="cpu",
        cross_language=True,
        include_tests=True,
        exclude=("migrations/", "/build", "./out", "src/**/old_*.py", "!old_api.py", "v["),
        min_tokens=40,
        min_lines=3,
        min_score=0.65,
        top_n=4,
        top_k=500,
        code_length=64,
        may_download=False,
    )
    assert configuration.settings.effective_profile == "deep"
    old, kept = (configuration.for_file(str(project / "legacy/a" / one)) for one in ("b.py", "kept.py"))
    assert (old.min_tokens, old.min_lines, old.include_tests, kept.min_tokens) == (200, 9, False, 40)
    names = [
        "a/migrations/b.py",
        "build/a.py",
        "out/a.py",
        "src/a/old_b.py",
        "src/old_api.py",
        "a/build/b.py",
    ]
    assert [one for one in names if configuration.excludes(str(project / one), False)] == names[:4]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("scan --profile fast --encoder builtin", "contradicts --profile fast; drop one"),
        ("check --profile default --encoder builtin", "contradicts --profile default; drop one"),
        ("scan --profile fast --weight 2", "--weight has no effect in the fast profile; drop it, or use"),
        ("scan --fusion min-max_sum", "--fusion has no effect in the default profile"),
        ("find a.py:1 --no-align", "--no-align has no effect in the default profile"),
        ("eval --inject . --profile fast --no-align", "--no-align has no effect in the fast profile"),
        ("scan --profile fast --pooling last", "--pooling has no effect in the fast profile"),
        ("scan --profile fast --code-length 64", "--code-length has no effect in the fast profile"),
        ("scan --profile fast --device cuda", "--device cuda has no effect in the fast profile"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused_in_one_line(project, capsys, command, message):
    write(project, {"a.py": SETTLE})
    assert main(command.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_options_are_judged_against_the_profile_in_force(project, capsys):
    write(
        project, {"clonelens.toml": 'encoder = ["builtin"]\nfusion = "rrf_sum"\nalign = false\nweight = [2]'}
    )
    write(project, {"a.py": SETTLE})
    assert main(["scan", "--fusion", "rrf_max", "--no-align"]) == main(["scan", "--profile", "fast"]) == 0
    assert main(["doctor", "--profile", "fast", "--fusion", "rrf_max"]) == 2
    assert "--fusion has no effect" in capsys.readouterr().out


def test_each_file_obeys_its_nearest_settings(project):
    files = {
        "pyproject.toml": "[tool.clonelens]\nmin-lines = 9",
        "own/clonelens.toml": "min-tokens = 5",
        "other/pyproject.toml": "[tool.ruff]\nthis is not TOML",
    }
    write(project, files)
    configuration = Configuration(str(project))
    own, other = (configuration.for_file(str(project / name / "a.py")) for name in ("own", "other"))
    assert (own.min_tokens, own.min_lines == 9, other.min_lines) == (5, False, 9)


@pytest.mark.parametrize("setting", ['encoder = ["codet5"]', 'profile = "deep"'])
def test_a_repository_cannot_choose_a_download(project, setting):
    write(project, {"clonelens.toml": setting})
    assert not Configuration(str(project)).settings.may_download
    assert Configuration(str(project), {"profile": "deep"}).settings.may_download


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min-token = 3", "unknown setting 'min-token'; did you mean 'min-tokens'?"),
        ("min-score = 80", "min-score: expected a number <= 1.0"),
        ('fusion = "best"', "unknown fusion method"),
        ("min-tokens = ", "Invalid value"),
        ('model-dir = "."', "a repository cannot set model-dir"),
        ('profile = "FAST"', "profile: expected one of fast, default, deep"),
        ('exclude = "build"', "exclude: expected a list, got text"),
        ("version = 2", "newer clonelens"),
        ("[tool.clonelens]\nmin-lines = 3", "only pyproject.toml needs a heading"),
        ('exclude = ["a\\\\"]', "bad pattern"),
        pytest.param("a" + ".a" * 400_000 + " = 1", "key is nested too deeply", id="endless key"),
        pytest.param("exclude = " + "[" * 100_000, "nested too deeply", id="endless array"),
        ('[[overrides]]\npaths = ["a"]\nprofile = "fast"', "an override cannot set profile"),
    ],
)
def test_bad_settings_name_their_file_and_cause(project, text, message):
    write(project, {"clonelens.toml": text})
    with pytest.raises(CloneLensError, match="^clonelens.toml: .*" + re.escape(message)):
        Configuration(str(project))


@pytest.mark.parametrize("typed", ["src/old", "./src/old", "src/old/", "{}/src/old", "../project/src/old"])
def test_an_exclusion_holds_however_a_shell_spells_it(project, typed):
    configuration = Configuration(str(project), {"exclude": [typed.format(project)]})
    assert configuration.excludes(str(project / "src/old"), is_folder=True)
    assert not configuration.excludes(str(project / "lib/src/old"), is_folder=True)


keys = st.sampled_from(
    [*Settings.__struct_encode_fields__, "version", "paths", "overrides", "tool.clonelens"]
)
scalars = st.one_of(
    st.sampled_from(
        ["true", "nan", "-inf", "1979-05-27", "0x10", "9" * 5000, '"fast"', "{}", "{paths = []}"]
    ),
    st.integers().map(str),
    st.floats().map(repr),
    st.text("*?[]!/\\-^a.\0\n ", max_size=8).map(json.dumps),
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
)
lines = st.one_of(st.builds("{} = {}".format, keys, values), st.just("[[overrides]]"))


@pytest.mark.filterwarnings("error")
@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.one_of(st.binary(), st.lists(lines, max_size=3).map("\n".join)))
def test_any_file_is_read_or_refused_by_name(project, content):
    write(project, {"clonelens.toml": content})
    try:
        configuration = Configuration(str(project))
    except CloneLensError as error:
        assert str(error).startswith("clonelens.toml: ")
    else:
        assert configuration.for_file(str(project / "a.py")).min_tokens >= 0
        assert 0 <= (configuration.settings.min_score or 0) <= 1
