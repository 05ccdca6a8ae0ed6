"""When in a motion each part is held, and where the mocap links are meanwhile."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.robot import Robot
from robosim.spatial import Array

if TYPE_CHECKING:
    from robosim.control.scene import Scene

_LEVER = 0.05  # In m: a turn counts by how far it moves a point so far away.
_SLOWEST_CARRY = 0.002  # In m/s.
_MOST_SLIP = 0.2  # As a share of the hand's move.
_IN_THE_HAND = 0.005  # In m. So far from where it was carried, a part still counts as held.


class Surroundings(NamedTuple):
    """`holds` pairs each part with a link that holds it at some time. `mocap` is samples×M×7."""

    ground: bool = False
    holds: tuple[tuple[str, str], ...] = ()
    mocap: Array | None = None


class Stretch(NamedTuple):
    """Some `samples`, over which the same parts are held. Their `scene` has the grasps as in the middle one.

    If it `is_rigid`, the parts do not move in their hands at all. `carrying` lists the samples on which they weigh.
    """

    samples: slice
    scene: "Scene"
    is_rigid: bool
    carrying: NDArray[np.int64]


def stretches_of(robot: Robot, time: Array, q: Array, surroundings: Surroundings) -> list[Stretch]:
    """Each stretch ends with the sample with which the next begins."""
    from robosim.control.scene import Scene

    (ground, holds, mocap), edges = surroundings, max(len(q) - 1, 1)
    places = [_in_hand(robot, q, mocap, *hold) for hold in holds]
    is_carried = np.reshape([_carried_edges(time, *place) for place in places], (len(holds), edges))
    is_held = np.reshape(
        [_held_edges(own, place[1]) for own, place in zip(is_carried, places, strict=True)], (-1, edges)
    ).T
    # The sample at which a part is picked up still has the braking of the empty hand in it.
    weighs = np.pad(is_carried.any(axis=0), 1, mode="edge")
    carrying = np.flatnonzero((weighs[:-1] & weighs[1:])[: len(q)])
    changes = np.diff(is_held, axis=0).any(axis=1)
    if mocap is not None:
        changes |= np.diff(mocap[:edges], axis=0).any(axis=(1, 2))
    stretches = []
    for first, last in pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), edges]):
        held, samples, poses = (
            np.flatnonzero(is_held[first]),
            slice(first, last + 1),
            None if mocap is None else mocap[first],
        )
        scene = Scene(robot, robot, q[(first + last) // 2], ground, dict(holds[k] for k in held), poses)
        is_rigid = all(np.ptp(places[k][1][samples], axis=0).max() < 1e-6 for k in held)
        stretches.append(Stretch(samples, scene, is_rigid, carrying[(first <= carrying) & (carrying <= last)]))
    return stretches


def never_carried(robot: Robot, time: Array, q: Array, surroundings: Surroundings) -> dict[str, str]:
    """Return the holds in which the part does not once move with its hand."""
    places = {hold: _in_hand(robot, q, surroundings.mocap, *hold) for hold in surroundings.holds}
    return dict(hold for hold, place in places.items() if not _carried_edges(time, *place).any())


def _in_hand(robot: Robot, q: Array, mocap: Array | None, part: str, hand: str) -> tuple[Array, Array]:
    """Return the poses of the hand, and of the part in it."""
    from robosim.control.scene import Scene

    dynamics = Scene(robot, robot, q[0], mocap=None if mocap is None else mocap[0]).dynamics
    world_from_hand = dynamics.link_pose(q, hand)
    return world_from_hand, np.linalg.inv(world_from_hand) @ dynamics.link_pose(q, part)


def _carried_edges(time: Array, world_from_hand: Array, hand_from_part: Array) -> NDArray[np.bool_]:
    """Say between which samples a part moves with the hand."""
    if np.ptp(hand_from_part, axis=0).max() < 1e-6:
        return np.ones(max(len(time) - 1, 1), dtype=bool)
    moved, slipped = (
        _size(np.diff(world_from_hand, axis=0) @ hand_from_part[:-1]),
        _size(np.diff(hand_from_part, axis=0)),
    )
    return np.asarray((moved > _SLOWEST_CARRY * np.diff(time)) & (slipped < _MOST_SLIP * moved))


def _held_edges(is_carried: NDArray[np.bool_], hand_from_part: Array) -> NDArray[np.bool_]:
    """A part is held while it is carried, and before and after for as long as it stays in the hand."""
    is_held = is_carried.copy()
    for held, places in ((is_held, hand_from_part), (is_held[::-1], hand_from_part[::-1])):
        for edge in np.flatnonzero(held[:-1] & ~held[1:]) + 1:
            strays = _size(places[edge + 1 :] - places[edge]) > _IN_THE_HAND
            held[edge : edge + (strays.argmax() if strays.any() else len(strays))] = True
    return is_held


def _size(changes: Array) -> Array:
    return np.asarray(np.linalg.norm(changes[:, :3] * (_LEVER, _LEVER, _LEVER, 1.0), axis=(1, 2)))
