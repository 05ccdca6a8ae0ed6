"""`Variation`: how the worlds of a batch differ."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.kernels.records.mechanism import Body, Dof, Law, Load
from robosim.kernels.records.scene import Surface
from robosim.kernels.records.world import World
from robosim.runtime.arguments import exactly, finite_array
from robosim.runtime.guards import read_only
from robosim.runtime.memory import require_memory
from robosim.sim.pieces import Piece
from robosim.spatial import Array
from robosim.tables.bodies import loaded_links
from robosim.tables.build import Flattened
from robosim.tables.masses import body_masses

ByName = ArrayLike | Mapping[str, ArrayLike]


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Variation:
    """Parameters with one value for each of W worlds. What is left out is as the robot has it.

    `mass_scale` multiplies the mass and inertia of links: W values for all links, W×L, or W values by link name.
    `damping` (N m s/rad or N s/m) and the dry `joint_friction` (N m or N) replace the joints' own: W values for
    all joints but free ones, W×nv, or W values by joint name. `friction_scale` (W) multiplies the sliding friction
    of every contact. `gravity` is W×3, in m/s².
    """

    mass_scale: ByName | None = None
    damping: ByName | None = None
    joint_friction: ByName | None = None
    friction_scale: ArrayLike | None = None
    gravity: ArrayLike | None = None


class _FixedByName(Mapping[str, Array]):
    """Unlike a `MappingProxyType`, it can be pickled."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return repr(self._arrays)


def fixed_copy(variation: Variation | None) -> Variation | None:
    """Return a copy that nothing can be written into."""

    def fixed(name: str, given: ByName) -> Any:
        if isinstance(given, Mapping):
            return _FixedByName({key: fixed(f"{name}[{key!r}]", values) for key, values in given.items()})
        return read_only(finite_array(name, given))

    if variation is None:
        return None
    return Variation(**{name: fixed(name, given) for name, given in _given(variation).items()})


def _given(variation: Variation) -> dict[str, ByName]:
    if not isinstance(variation, Variation):
        raise TypeError(f"variation must be a robosim.Variation, not {type(variation).__name__}")
    return {name: given for name in Variation.__slots__ if (given := getattr(variation, name)) is not None}


def world_counts(variation: Variation) -> list[int]:
    """Return the first axis of each of its arrays."""
    given = _given(variation).values()
    arrays = [array for value in given for array in (value.values() if isinstance(value, Mapping) else [value])]
    return [np.shape(array)[0] for array in arrays if np.ndim(array)]


def parameters_of(variation: Variation, flat: Flattened, worlds: int) -> dict[Piece, Array]:
    """Return the fields of a machine that differ, with a row for each world."""
    parameters: dict[Piece, Array] = {}
    if variation.mass_scale is not None:
        parameters |= _masses(variation.mass_scale, flat, worlds)
    if variation.damping is not None:
        order = flat.tables.values("Dof", "v_index")
        own = [joint.damping for joint in flat.tree.joints for _ in range(joint.nv)]
        given = _by_dof("damping", variation.damping, "damping", flat, worlds)[:, order]
        parameters[Piece(Dof, "damping")] = given + (flat.tables.values("Dof", "damping") - own)
    if variation.joint_friction is not None:
        by_dof = _by_dof("joint_friction", variation.joint_friction, "friction", flat, worlds)
        v_index, strength = (flat.tables.values("Law", field) for field in ("v_index", "strength"))
        _warn_unless((v_index >= 0).any(), "joint_friction", "no joint takes dry friction, or it is disabled")
        parameters[Piece(Law, "strength")] = np.where(v_index >= 0, by_dof[:, v_index], strength)
    if variation.friction_scale is not None:
        scale = _not_negative("friction_scale", exactly("friction_scale", variation.friction_scale, worlds))
        _warn_unless(flat.tables.counts.get("Geom"), "friction_scale", "nothing can touch; is ground=True missing?")
        parameters[Piece(Surface, "sliding")] = scale[:, None] * flat.tables.values("Surface", "sliding")
    if variation.gravity is not None:
        parameters[Piece(World, "gravity")] = exactly("gravity", variation.gravity, worlds, 3)
    return {
        piece: np.array(values, order="C").reshape(worlds, -1) for piece, values in parameters.items() if values.size
    }


def _warn_unless(acts: object, name: str, cause: str) -> None:
    if not acts:
        warnings.warn(f"{name} changes nothing: {cause}", stacklevel=2)


def _masses(given: ByName, flat: Flattened, worlds: int) -> dict[Piece, Array]:
    robot, everything = flat.tree.robot, np.ones(len(flat.tree.robot.links), dtype=bool)
    require_memory(60 * worlds * len(robot.links), f"varying the masses of {worlds:,} worlds", "use fewer at a time")
    scale = _spread("mass_scale", given, everything * 1.0, everything, lambda name: robot.link(name).index, worlds)
    if not scale.all():
        raise ValueError("mass_scale must be greater than zero")
    lifted = scale[:, loaded_links(flat.tree)] * flat.tables.values("Load", "lifted_mass")
    masses = body_masses(flat.tree, scale)
    return {
        Piece(Body, "mass"): masses.flat()[:, :-1],
        Piece(Load, "lifted_mass"): lifted,
        Piece(World, "static_moment"): masses.mass[:, -1:] * masses.center[:, -1],
    }


def _by_dof(name: str, given: ByName, attribute: str, flat: Flattened, worlds: int) -> Array:
    robot = flat.tree.robot

    def dofs_of(joint_name: str) -> slice:
        joint = robot.joint(joint_name)
        if not joint.nv:
            raise ValueError(f"{name}: {joint.type.value} joint {joint_name!r} has no velocity of its own")
        return slice(joint.v_index, joint.v_index + joint.nv)

    own = np.array([getattr(joint, attribute) for joint in robot.joints for _ in range(joint.nv)])
    is_jointed = np.array([joint.nv != 6 for joint in robot.joints for _ in range(joint.nv)], dtype=bool)
    return _spread(name, given, own, is_jointed, dofs_of, worlds)


def _spread(
    name: str, given: ByName, own: Array, by_default: ArrayLike, columns_of: Callable[[str], int | slice], worlds: int
) -> Array:
    values = np.tile(own, (worlds, 1))
    if isinstance(given, Mapping):
        for key, column in given.items():
            values.T[columns_of(key)] = exactly(f"{name}[{key!r}]", column, worlds)
    elif finite_array(name, given).ndim == 1:
        values.T[np.asarray(by_default)] = exactly(name, given, worlds)
    else:
        values[:] = exactly(name, given, worlds, len(own))
    return _not_negative(name, values)


def _not_negative(name: str, values: Array) -> Array:
    if (values < 0).any():
        raise ValueError(f"{name} cannot be negative, but {values.min():g} was given")
    return values
