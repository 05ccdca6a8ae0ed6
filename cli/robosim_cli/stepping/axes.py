"""The quantities that a sweep varies, and the worlds that they make."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from robosim.batch.variation import ByName, Variation
from robosim.runtime.memory import require_memory
from robosim.spatial import Array
from robosim_cli.stepping.options import named_texts, numbers
from robosim_cli.terminal import UsageProblem

_NAMED = ("q", "v", "tau", "ctrl")
_SHIFT = "center_of_mass_shift"
_SHIFTS = tuple(f"{_SHIFT}_{axis}" for axis in "xyz")
_OTHERS = (_SHIFT, "action_delay")  # A sweep's controls are steady from the start, so a delay would change nothing.
_BY_NAME = {field.name: field.type == ByName | None for field in fields(Variation) if field.name not in _OTHERS}
_BY_NAME |= dict.fromkeys(_SHIFTS, True)
VARIABLES = "q.JOINT, v.JOINT, tau.JOINT, ctrl.ACTUATOR, " + ", ".join(k + "[.NAME]" * _BY_NAME[k] for k in _BY_NAME)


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

    def variation(self) -> Variation:
        """`gravity` is its strength downwards, and a centre of mass is shifted along each axis apart."""
        for kinds in (_SHIFTS, *zip(_BY_NAME)):
            if any(kind in self.values for kind in kinds) and any(map(self.named, kinds)):
                raise UsageProblem(f"--vary {kinds[0].removesuffix('_x')} is for all or by name, not both")
        given: dict[str, Any] = {
            kind: self.values.get(kind, self.named(kind) or None) for kind in _BY_NAME.keys() - _SHIFTS
        }

        def shift(suffix: str) -> Array:
            return np.column_stack([self.values.get(kind + suffix, np.zeros(self.worlds)) for kind in _SHIFTS])

        if any(key.startswith(_SHIFT) for key in self.values):
            given[_SHIFT] = {link: shift(f".{link}") for kind in _SHIFTS for link in self.named(kind)} or shift("")
        if "gravity" in self.values:
            given["gravity"] = np.outer(self.values["gravity"], (0.0, 0.0, -1.0))
        return Variation(**given)


def sweep_of(words: list[str] | None, random: int | None, seed: int) -> Sweep:
    """Return the grid of all combinations, or with `random` so many independent draws."""
    texts, generator = named_texts("--vary", words), np.random.default_rng(seed)
    for key in texts:
        kind, dot, _ = key.partition(".")
        if not (kind in _NAMED or _BY_NAME.get(kind) if dot else kind in _BY_NAME):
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
