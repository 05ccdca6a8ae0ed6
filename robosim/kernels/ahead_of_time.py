"""Compiling ahead of time, for images and CI."""

import pkgutil
from importlib import import_module
from typing import Any

from robosim.kernels.language import ONE_WORLD, Stage, load_stages
from robosim.kernels.workspace import best_lanes


def all_stages() -> list[Stage[Any, Any]]:
    package = import_module(__package__)
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)
    return [stage for name, stage in Stage.by_name.items() if name.startswith(package.__name__)]


def lane_stages() -> list[Stage[Any, Any]]:
    """Compile and return the stages that run in lanes: those that only Python calls, and what they lead to."""
    stages = all_stages()
    called = {callee for callees in load_stages(stages, ONE_WORLD, None).values() for callee in callees}
    roots = [stage for stage in stages if not (stage in called or stage.one_world)]
    return [stage for stage, lanes in load_stages(roots, best_lanes(), None) if lanes != ONE_WORLD]


def compile_everything(with_lanes: bool) -> int:
    """Fill the cache with every stage, for one world and perhaps for batches. Return how many there are."""
    load_stages(stages := all_stages(), ONE_WORLD, None)
    if with_lanes:
        lane_stages()
    return len(stages)
