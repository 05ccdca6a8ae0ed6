"""`Variation`: how the worlds of a batch differ."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robosim.robot import Robot
from robosim.runtime.arguments import exactly, finite_array
from robosim.runtime.guards import read_only
from robosim.runtime.memory import require_memory
from robosim.spatial import Array
from robosim.tables.build import Flattened
from robosim.tables.delays import history_length

ByName = ArrayLike | Mapping[str, ArrayLike]


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Variation:
    """Parameters with one value for each of W worlds. What is left out is as the robot has it.

    `mass_scale` multiplies the mass and inertia of links: W values for all links, W×L, or W values by link name.
    Likewise `link_friction_scale` multiplies the sliding friction of a link's contacts, and `center_of_mass_shift`,
    with a last axis of 3, moves its centre of mass in its own frame, in m.
    `damping` (N m s/rad or N s/m), `armature` (kg m² or kg) and the dry `joint_friction` (N m or N) replace the
    joints' own: W values for all joints but free ones, W×nv, or W values by joint name.
    `kp_scale` and `kv_scale` multiply the gains of servos, and `motor_strength` any actuator's force and its range:
    W values, W×actuators, or W values by actuator name. Likewise `motor_speed` multiplies the no-load speed of a
    torque–speed curve, and `action_delay` replaces the time by which a control arrives late, in s.
    `friction_scale` (W) multiplies the sliding friction of every contact. `gravity` is W×3, in m/s².
    """

    mass_scale: ByName | None = None
    damping: ByName | None = None
    joint_friction: ByName | None = None
    friction_scale: ArrayLike | None = None
    gravity: ArrayLike | None = None
    center_of_mass_shift: ByName | None = None
    armature: ByName | None = None
    link_friction_scale: ByName | None = None
    kp_scale: ByName | None = None
    kv_scale: ByName | None = None
    motor_strength: ByName | None = None
    action_delay: ByName | None = None
    motor_speed: ByName | None = None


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
    return {name: given for name in Variation.__slots__ if (given := getattr(variation, name, None)) is not None}


def history_for(variation: Variation | None, robot: Robot, dt: float) -> int:
    """Return how many steps of `ctrl` its delays need. It is rounded up, so that new draws seldom need more."""
    if variation is None or (given := variation.action_delay) is None:
        return 0
    arrays = given.values() if isinstance(given, Mapping) else [given]
    longest = max((finite_array("action_delay", array).max(initial=0.0) for array in arrays), default=0.0)
    return max(-(-history_length(float(longest) / dt, len(robot.actuators)) // 4) * 4, 4)


def world_counts(variation: Variation) -> list[int]:
    """Return the first axis of each of its arrays."""
    given = _given(variation).values()
    arrays = [array for value in given for array in (value.values() if isinstance(value, Mapping) else [value])]
    return [np.shape(array)[0] for array in arrays if np.ndim(array)]


def stacked(variations: Sequence[Variation]) -> Variation:
    """Return the variation of several worlds, given one without an axis of worlds for each."""

    def stack(name: str, values: list[Any]) -> Any:
        if len({frozenset(value) if isinstance(value, Mapping) else np.shape(value) for value in values}) > 1:
            raise ValueError(f"the worlds' variations give {name} in different forms")
        if isinstance(values[0], Mapping):
            return {key: stack(name, [value[key] for value in values]) for key in values[0]}
        return finite_array(name, values)

    names = {name for variation in variations for name in _given(variation)}
    return Variation(**{name: stack(name, [getattr(each, name) for each in variations]) for name in names})


class _Columns(NamedTuple):
    """A field's values in an unchanged world, those that one value a world sets, and where a name points."""

    own: Array
    by_default: ArrayLike = True
    named: Callable[[str], int | slice] | None = None


def _columns(field: str, flat: Flattened) -> _Columns:
    robot = flat.tree.robot

    def dofs_of(name: str) -> slice:
        joint = robot.joint(name)
        if not joint.nv:
            raise ValueError(f"{field}: {joint.type.value} joint {name!r} has no velocity of its own")
        return slice(joint.v_index, joint.v_index + joint.nv)

    def controls_of(name: str) -> slice:
        actuator = robot.actuator(name)
        return slice(actuator.index, actuator.index + (len(actuator.motor.inputs) if actuator.motor else 1))

    joints, links = [joint for joint in robot.joints for _ in range(joint.nv)], len(robot.links)
    match field:
        case "damping" | "armature" | "joint_friction":
            own = np.array([getattr(joint, field.removeprefix("joint_")) for joint in joints], dtype=float)
            return _Columns(own, np.array([joint.nv != 6 for joint in joints], dtype=bool), dofs_of)
        case "kp_scale" | "kv_scale" | "motor_strength" | "motor_speed" | "action_delay":
            own = np.array([actuator.delay if field == "action_delay" else 1.0 for actuator in robot.actuators])
            return _Columns(own, True, controls_of)
        case "mass_scale" | "link_friction_scale" | "center_of_mass_shift":
            own = np.zeros((links, 3)) if field == "center_of_mass_shift" else np.ones(links)
            return _Columns(own, True, lambda name: robot.link(name).index)
        case "gravity":
            return _Columns(flat.tables.values("World", "gravity")[0].astype(float))
    return _Columns(np.array(float(field == "friction_scale")))


def written_out(
    variation: Variation | None, flat: Flattened, worlds: int, also: Iterable[str] = ()
) -> dict[str, Array]:
    """Return each field that is given, or `also` asked for, as one whole array with a first axis of worlds."""
    given, fields = _given(variation or Variation()), {}
    for field in {*given, *also}:
        own, by_default, named = _columns(field, flat)
        require_memory(60 * worlds * own.size, f"varying {field} in {worlds:,} worlds", "use fewer at a time")
        fields[field] = values = np.repeat(own[None], worlds, axis=0)
        value: Any = given.get(field, values)
        if isinstance(value, Mapping) and named:
            for key, column in value.items():
                values.swapaxes(0, 1)[named(key)] = exactly(f"{field}[{key!r}]", column, worlds, *own.shape[1:])
        elif named and finite_array(field, value).ndim == own.ndim:
            values.swapaxes(0, 1)[np.asarray(by_default)] = exactly(field, value, worlds, *own.shape[1:])
        else:
            values[:] = exactly(field, value, *values.shape)
        if field in ("mass_scale", "motor_strength", "motor_speed") and not values.all():
            raise ValueError(f"{field} must be greater than zero")
        if field not in ("gravity", "center_of_mass_shift") and (values < 0).any():
            raise ValueError(f"{field} cannot be negative, but {values.min():g} was given")
    return fields
