"""Compiling ahead of time, for images and CI."""

import pkgutil
from importlib import import_module
from typing import Any

from robosim.kernels import features, planning, sensitivity
from robosim.kernels.language import Stage, load_stages
from robosim.kernels.machine import best_width
from robosim.kernels.queries import distances, rays, single
from robosim.kernels.stepping import driver

_PACKAGES_FOR_ONE_WORLD = sensitivity.__name__, planning.__name__, rays.__name__


def compile_everything(with_lanes: bool) -> int:
    """Fill the cache with every stage, for one world and perhaps for batches. Return how many there are."""
    package = import_module(__package__)
    modules = [import_module(m.name) for m in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    stages: list[Stage[Any, Any]] = list({s: None for m in modules for s in vars(m).values() if isinstance(s, Stage)})
    load_stages(stages, 1)
    single.assigner(), single.evaluator()
    if with_lanes:
        alone = {*features.ONE_WORLD, driver.run_alone, distances.list_pairs, distances.measure_pairs}
        alone |= {stage for stage in stages if stage.function.__module__.startswith(_PACKAGES_FOR_ONE_WORLD)}
        called = {callee for stage in stages for callee in stage.needs()}  # Their callers set their widths.
        load_stages([stage for stage in stages if stage not in alone | called], best_width())
    return len(stages)
