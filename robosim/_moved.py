"""What older pickles need: the modules that a release had under another name, and defaults for newer fields."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A package on the way to an old name needs a line too.
_NEW_NAMES = {
    "robosim.comparison": "robosim.validation.diff",
    "robosim.comparison.records": "robosim.validation.diff.records",
    "robosim.kernels.contacts": "robosim.kernels.contact",
    "robosim.kernels.contacts.records": "robosim.kernels.records.scene",
    "robosim.kernels.world": "robosim.kernels.records.world",
    "robosim.model.robot": "robosim",
    "robosim.readers": "robosim.formats",
    "robosim.readers.listings": "robosim.formats.listings",
    "robosim.readers.meshes": "robosim.formats.meshes.reader",
    "robosim.readers.paths": "robosim.formats.paths",
    "robosim.sim.assembly": "robosim.dynamics.assembly",
    "robosim.sim.contact": "robosim.collision.contact",
    "robosim.sim.dynamics": "robosim.dynamics.dynamics",
    "robosim.sim.trajectory": "robosim.trajectory.trajectory",
    "robosim.urdfpy_bridge": "robosim.formats.urdfpy.reader",
    "robosim.view.replay": "robosim.pictures.replay",
    "robosim.writers": "robosim.formats.saving",
}


def with_defaults(record: Any, state: list[Any]) -> None:
    """The `__setstate__` of a slotted dataclass that has gained fields since a release."""
    type(record).__init__(record, *state)


class _OldNames:
    """Answers an import of an old name with a module that hands on what the new one has."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _NEW_NAMES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = import_module(_NEW_NAMES[module.__name__])
        vars(module)["__getattr__"] = lambda name: getattr(new, name)


sys.meta_path.append(_OldNames())
