"""A log as linear equations in the changes of the unknowns."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.description import Joint
from robosim.dynamics.closure import times
from robosim.dynamics.dynamics import Dynamics
from robosim.identification.linkage import Linkage
from robosim.identification.signals import Stretch, block_means
from robosim.identification.unknowns import Unknowns
from robosim.spatial import Array

_BLOCK = 0.03  # s
_LONG = 3000  # Blocks.
_NUMBERS_AT_ONCE = 1_000_000


class Equations(NamedTuple):
    """At n times and for k joints, `measured` (n×k) is `predicted` plus `columns` (n×k×unknowns) times the changes.

    `speeds` and `accelerations` are the joints', and `weights` the part of `predicted` that holds up the file's masses.
    `inertial` is the part that accelerates them. All these are n×k.
    """

    time: Array
    measured: Array
    predicted: Array
    columns: Array
    speeds: Array
    accelerations: Array
    weights: Array
    inertial: Array

    def part(self, chosen: NDArray[np.bool_]) -> "Equations":
        return self if chosen.all() else Equations(*(values[chosen] for values in self))


def columns_of(dynamics: Dynamics, unknowns: Unknowns, q: Array, v: Array, a: Array) -> Array:
    """Return the efforts (n×nv×unknowns) for a unit of each unknown."""
    robot, count = dynamics.robot, 10 * len(unknowns.links)
    columns = np.zeros((len(q), robot.nv, len(unknowns.before)))
    if count:
        chosen = np.ravel([range(10 * link.index, 10 * link.index + 10) for link in unknowns.links])
        columns[..., :count] = dynamics.regressor(q, v, a)[..., chosen]
        if (lifted := np.repeat([link.gravity_compensation for link in unknowns.links], 10)).any():
            weights = dynamics.regressor(q, 0 * v, 0 * a)[..., chosen]
            columns[..., :count] -= weights * lifted * dynamics._passive.is_lifted_freely[:, None]
    for index, ((_, kind), row) in enumerate(zip(unknowns.losses, unknowns.rows, strict=True)):
        factors = {"damping": v @ row, "friction": np.sign(v @ row), "armature": a @ row, "offset": np.ones(len(q))}
        columns[:, :, count + index] = np.outer(factors[kind], row)
    return columns


def equations_of(
    stretch: Stretch, dynamics: Dynamics, linkage: Linkage, unknowns: Unknowns, joints: Sequence[Joint]
) -> Equations:
    """Return the equations of these leaders. Both sides are averaged alike, so they stay equal."""
    rows, count = [linkage.leaders.index(joint) for joint in joints], max(1, round(_BLOCK / np.diff(stretch.time)[0]))
    positions = linkage.positions(stretch.positions)
    length = count * (1 + _NUMBERS_AT_ONCE // (count * dynamics.robot.nv * 10 * len(dynamics.robot.links)))

    def pieces() -> Iterator[list[Array]]:
        for start in range(0, len(positions), length):
            q, (time, _, *rates, efforts) = (
                positions[start : start + length],
                (x[start : start + length] for x in stretch),
            )
            v, a, carrying = linkage.rates(q, *rates)
            carrying = carrying[..., rows, :]
            predicted = times(carrying, dynamics.inverse(q, v, a, damping=True, springs=True, friction=True))
            columns, gravity = carrying @ columns_of(dynamics, unknowns, q, v, a), dynamics.gravity_torque(q)
            weights = gravity - dynamics._passive.lift(q) * dynamics._passive.is_lifted_freely
            inertial = times(carrying, dynamics.inverse(q, v, a) - gravity)
            sides = time, times(carrying, efforts), predicted, columns
            parts = *(rate[:, rows] for rate in rates), times(carrying, weights), inertial
            yield [block_means(values, count) for values in (*sides, *parts)]

    # Neighbouring means overlap by half, so a long log loses little with every second one.
    means, step = map(np.concatenate, zip(*pieces(), strict=True)), 1 + (len(positions) > _LONG * count)
    return Equations(*((values[:-2:step] + 2 * values[1:-1:step] + values[2::step]) / 4 for values in means))
