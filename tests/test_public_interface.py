"""Whatever is public explains itself."""

import inspect
import pkgutil
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pytest

import robosim
from robosim_cli import commands

ROOT = Path(__file__).parents[1]
MODULES = [robosim, robosim.control, robosim.constraints, robosim.envs]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
KINDS = (property, cached_property, classmethod, staticmethod)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_and_its_members_have_docstrings(name):
    thing = PUBLIC[name]
    ours = [kind for kind in getattr(thing, "__mro__", ()) if kind.__module__.startswith("robosim")]
    members = [
        key
        for kind in ours
        for key, member in vars(kind).items()
        if not key.startswith("_") and (inspect.isfunction(member) or isinstance(member, KINDS))
    ]

    assert thing.__doc__ and not thing.__doc__.startswith(f"{name}(")  # A dataclass with none gets its signature.
    assert [key for key in members if not inspect.getdoc(getattr(thing, key))] == []


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(commands.__path__)])
def test_a_command_has_an_example(name):
    _, _, examples = import_module(f"{commands.__name__}.{name}").command.__doc__.partition("Examples:")

    assert f"robosim {name}" in examples
