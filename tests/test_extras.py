"""What each extra installs, and the one line that says so when it is missing."""

import sys
import tomllib
from pathlib import Path

import pytest

import robosim
from robosim.diagnostics import EXTRAS, require_extra


def test_the_extras_are_those_of_the_package():
    declared = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert {name: list(needs.values()) for name, needs in EXTRAS.items()} == {
        name: declared[name] for name in declared.keys() - {"docs", "test", "lint"}
    }


@pytest.mark.parametrize("extra", EXTRAS)
def test_a_missing_extra_is_named_in_one_line(extra, monkeypatch):
    module, package = next(iter(EXTRAS[extra].items()))
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(robosim.RobosimError, match=f"^this needs robosim's '{extra}' extra; .*{package}.*$"):
        require_extra(extra, "this")
