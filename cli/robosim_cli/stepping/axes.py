"""The quantities that a sweep varies, and the worlds that they make."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import robosim
from robosim.runtime.memory import require_memory
from robosim.spatial import Array
from robosim_cli.stepping.options import VARIABLES, named_texts, numbers
from robosim_cli.terminal import UsageProblem

_NAMED = ("q", "v", "tau", "ctrl")
_NAMED_OR_ALL = ("mass_scale", "damping", "joint_friction")
_PLAIN = ("friction_scale", "gravity")


@dataclass(frozen=True, slots=True)
class Sweep:
    """Each varied quantity's value in each world, by the name it was given on the command line."""

    worlds: int
    values: dict[str, Array]

    def named(self, kind: str) -> dict[str, Array]:
        return {key.partition(".")[2]: values for key, values in self.values.items() if key.startswith(kind + ".")}

    def columns(self, kind: str, start: Array, index_of: Mapping[str, int]) -> Array:
        """Return `start` for each world, with the varied entries replaced."""
        rows = np.array(np.broadcast_to(start, (self.worlds, start.shape[-1])))
        for name, values in self.named(kind).items():
            rows[:, index_of[name]] = values
        return rows

    def variation(self) -> "robosim.Variation":
        if mixed := [kind for kind in _NAMED_OR_ALL if kind in self.values and self.named(kind)]:
            raise UsageProblem(f"--vary {mixed[0]} is for all or by name, not both")
        mass, damping, friction = (self.values.get(kind, self.named(kind) or None) for kind in _NAMED_OR_ALL)
        gravity = np.outer(self.values["gravity"], (0.0, 0.0, -1.0)) if "gravity" in self.values else None
        scale = self.values.get("friction_scale")
        return robosim.Variation(
            mass_scale=mass, damping=damping, joint_friction=friction, friction_scale=scale, gravity=gravity
        )


def sweep_of(words: list[str] | None, random: int | None, seed: int) -> Sweep:
    """Return the grid of all combinations, or with `random` so many independent draws."""
    texts, generator = named_texts("--vary", words), np.random.default_rng(seed)
    for key in texts:
        kind, dot, _ = key.partition(".")
        if kind not in (_NAMED + _NAMED_OR_ALL if dot else _NAMED_OR_ALL + _PLAIN):
            raise UsageProblem(f"--vary takes {VARIABLES}, not {key!r}")
    ends = {key: numbers(f"--vary {key}", text, ":" if ":" in text else ",") for key, text in texts.items()}
    counts = [_count(key, ends[key], ":" in text, random) for key, text in texts.items()]
    worlds = random or math.prod(counts)
    if worlds >= 2**53:
        raise UsageProblem("no machine can hold a sweep of so many worlds; use fewer values")
    require_memory(2 * worlds * len(texts), f"a sweep of {worlds:,} worlds", "use fewer values")
    if random:
        draws = (
            generator.uniform(min(ends[k]), max(ends[k]), worlds) if ":" in t else generator.choice(ends[k], worlds)
            for k, t in texts.items()
        )
        return Sweep(worlds, dict(zip(texts, draws, strict=True)))
    axes = [
        np.linspace(ends[k][0], ends[k][1], n) if ":" in texts[k] else ends[k]
        for k, n in zip(texts, counts, strict=True)
    ]
    return Sweep(worlds, dict(zip(texts, (grid.ravel() for grid in np.meshgrid(*axes, indexing="ij")), strict=True)))


def _count(key: str, values: list[float], is_range: bool, random: int | None) -> int:
    if not is_range:
        return len(values)
    if random and len(values) == 2:
        return random
    if random or len(values) != 3 or values[2] < 1 or values[2] % 1:
        raise UsageProblem(f"--vary {key} takes A,B,C or FROM:TO:COUNT, and with --random A,B,C or FROM:TO")
    return int(values[2])
