"""The configuration file."""

import ntpath
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from robosim.validation.settings import Settings, nearest_settings, read_settings

SAMPLE = Path(__file__).parent / "samples" / "robosim.toml"


def test_the_sample_of_version_1_still_opens():
    settings = read_settings(SAMPLE)

    assert {"LIM011", "PHY003", "INE011"} <= settings.select
    assert "INE010" not in settings.select
    assert (settings.ignore, settings.strict, settings.payloads) == ({"LIM030"}, True, {"hook": 1.5})
    assert settings.args == {"swing": "35", "safety_limits": "true", "prefix": "left_"}
    assert Path(settings.packages["crane_description"]).resolve() == SAMPLE.parents[1] / "crane_description"


@pytest.mark.parametrize(
    ("file", "is_excluded", "is_ignored"),
    [
        ("src/vendor/a.urdf", True, False),
        ("vendors/a.urdf", False, False),
        ("src/a.bak.urdf", True, False),
        ("drafts/new/a.urdf", False, True),
        ("src/drafts/a.urdf", False, False),
    ],
)
def test_patterns_match_names_anywhere_and_paths_from_the_top(file, is_excluded, is_ignored):
    settings, path = read_settings(SAMPLE), str(SAMPLE.parent / file)

    assert (settings.excludes(path), settings.ignores(path, "LIM021")) == (is_excluded, is_ignored)


def test_the_nearest_file_with_a_robosim_table_counts(tmp_path):
    inner = tmp_path / "package" / "urdf"
    inner.mkdir(parents=True)
    (tmp_path / "pyproject.toml").write_text("[tool.robosim]\nstrict = true\n", encoding="utf-8-sig")
    (inner.parent / "pyproject.toml").write_text('[project]\ndependencies = ["robosim"]\n')
    assert nearest_settings(inner).strict

    (tmp_path / "robosim.toml").write_text("strict = false\n")
    assert not nearest_settings(inner).strict


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "version 1, not 2"),
        ('ingore = ["LIM030"]', "did you mean 'ignore'?"),
        ('ignore = ["LIM099"]', "no rule is called 'LIM099'"),
        ('strict = "no"', "strict takes true or false"),
        ("payloads = {hook = -1}", "0 kg or more"),
        ("select = [1]", "select takes texts"),
        ("matrix = {size = []}", "at least one value"),
        ("args = {size = [1, 2]}", "lists go under [matrix]"),
        ("limits = 3", "limits takes a table"),
        ("strict", "not TOML"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "robosim.toml").write_text(text)

    with pytest.raises(ValueError, match=f"robosim.toml: .*{re.escape(cause)}"):
        nearest_settings(tmp_path)


def test_a_file_on_another_drive_is_matched_by_name(monkeypatch):
    monkeypatch.setattr("robosim.formats.paths.os", SimpleNamespace(path=ntpath, sep="\\"))
    settings = Settings(folder=Path("C:/work"), exclude=("vendor", "drafts/*"))

    assert settings.excludes(r"D:\robots\vendor\a.urdf")
    assert not settings.excludes(r"D:\drafts\a.urdf")
