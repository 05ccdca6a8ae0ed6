"""Other numbers on the same links and joints."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import WORLD, ContactPair, Description, Joint, JointType, Link
from robosim.description.codes import IGNORED_ELEMENT
from robosim.description.phrases import suggestion
from robosim.diagnostics import NOWHERE, warn_of_findings
from robosim.geometry import Shape, Surface
from robosim.geometry.shapes import isotropic
from robosim.model.core import Model, description_of
from robosim.model.variants.arguments import Names, finite, listed, ordered, within
from robosim.model.variants.drives import with_limits_of
from robosim.schema import ANY, Declaration, settable
from robosim.spatial import Array, frozen

_Record = TypeVar("_Record", Link, Surface, Joint)
_Change = Callable[[Model, list[str], Mapping[str, Any]], Description]
_OF_BODIES, _OF_SURFACES, _OF_JOINTS = settable(Link), settable(Surface), settable(Joint)


def with_links(robot: Model, names: Names | None, values: Mapping[str, Any]) -> Description:
    """Return the robot with the values that are not None set on these links."""
    return _by_name(_with_links, robot, names, [link.name for link in robot.links if not link.is_filler], values)


def with_joints(robot: Model, names: Names | None, values: Mapping[str, Any]) -> Description:
    """Return the robot with the values that are not None set on these joints."""
    return _by_name(_with_joints, robot, names, [joint.name for joint in robot.joints if joint.nv == 1], values)


def _by_name(
    change: _Change, robot: Model, names: Names | None, default: list[str], values: Mapping[str, Any]
) -> Description:
    """Set the values that are common, and those that mappings give. An element's values are checked together."""
    common = {key: value for key, value in values.items() if value is not None and not isinstance(value, Mapping)}
    own: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        for name in value if isinstance(value, Mapping) else ():
            own.setdefault(name, {})[key] = value[name]
    chosen = default if names is None else listed(names)
    if not own:
        return change(robot, chosen, {key: common.get(key) for key in values})
    if names is not None and (others := own.keys() - chosen):
        raise ValueError(f"a value is given for {min(others)!r}, which is not among {chosen}")
    if common:
        robot = Model(change(robot, [name for name in chosen if name not in own], common))
    for name, given in own.items():
        robot = Model(change(robot, [name], (common if name in chosen else {}) | given))
    return description_of(robot)


def _with_links(robot: Model, names: list[str], values: Mapping[str, Any]) -> Description:
    description, given = description_of(robot), _given("with_links", values, _OF_BODIES | _OF_SURFACES)
    world, chosen = description.world, set(names)
    if WORLD in chosen and WORLD not in robot.shape.link_names:
        chosen.remove(WORLD)
        world = replace(world, collisions=_with_surface(world.collisions, given))
    chosen = {robot.link(name).name for name in chosen}
    links = tuple(_changed_link(link, given) if link.name in chosen else link for link in robot.links)
    changed = [link for link in links if link.name in chosen] + [world] * (world is not description.world)
    pairs = _changed_pairs(description.contact_pairs, (world, *links), changed, given)
    idle = _without_effect(robot, chosen, WORLD in names and (WORLD not in chosen or len(chosen) == 1), given)
    findings = tuple(IGNORED_ELEMENT.at(NOWHERE, message, "") for message in idle)
    warn_of_findings(robot.name, findings)
    return replace(description, links=links, world=world, contact_pairs=pairs, findings=description.findings + findings)


def _changed_pairs(
    pairs: tuple[ContactPair, ...], links: Iterable[Link], changed: Iterable[Link], given: Mapping[str, Any]
) -> tuple[ContactPair, ...]:
    """A pair has one surface for its two shapes, so it takes what is set on either, unless the other has priority.

    Stiffness and damping are always those of the shapes.
    """
    surfaces = {shape.name: shape.surface for link in links for shape in link.collisions}
    names = {shape.name for link in changed for shape in link.collisions}
    values = {key: given[key] for key in ("friction", "restitution") if key in given}

    def with_surface(pair: ContactPair) -> ContactPair:
        ends = [name for name in (pair.first, pair.second) if name in surfaces]
        highest = max((surfaces[name].priority for name in ends), default=0)
        deciding = [name for name in ends if surfaces[name].priority == highest]
        if "priority" in given and len(deciding) == 1 and not names.isdisjoint(ends):
            own = surfaces[deciding[0]]
            return replace(pair, surface=Surface(own.friction, own.condim, restitution=own.restitution))
        return pair if names.isdisjoint(deciding) else replace(pair, surface=_changed_surface(pair.surface, values))

    return tuple(map(with_surface, pairs))


def _without_effect(robot: Model, chosen: set[str], names_world: bool, given: Mapping[str, Any]) -> Iterator[str]:
    of_shapes = [key for key in given if key not in _OF_BODIES]
    is_floor_meant = names_world and WORLD not in chosen
    if is_floor_meant and not chosen and (of_bodies := [key for key in given if key in _OF_BODIES]):
        yield f"setting {of_bodies[0]} changes nothing: the world is no body"
    floors = [link for link in (description_of(robot).world, *robot.links) if link.name == WORLD and link.collisions]
    if of_shapes and names_world and not floors:
        advice = "the plane of ground=True takes the values of whatever touches it, so set them there"
        yield f"setting {of_shapes[0]} on the world changes nothing: it has no collision shapes; {advice}"
    elif of_shapes and chosen and not is_floor_meant and not any(robot.link(name).collisions for name in chosen):
        yield f"setting {of_shapes[0]} changes nothing: {min(chosen)!r} has no collision shapes"


def _with_joints(robot: Model, names: list[str], values: Mapping[str, Any]) -> Description:
    given = _given("with_joints", values, _OF_JOINTS)
    chosen = {robot.joint(name).name for name in names}
    joints = tuple(_changed_joint(joint, given) if joint.name in chosen else joint for joint in robot.joints)
    if "effort_limit" in given and any(actuator.source != NOWHERE for actuator in robot.actuators):
        effort = given["effort_limit"] or math.inf  # A file's actuators keep to this range, in their sum.
        joints = tuple(replace(j, actuator_range=(-effort, effort)) if j.name in chosen else j for j in joints)
    actuators = tuple(
        with_limits_of(joints[robot.joint(a.joint).index], a, given)
        if a.joint and a.joint in chosen and robot.joint(a.joint).nv == 1
        else a
        for a in robot.actuators
    )
    return replace(description_of(robot), joints=joints, actuators=actuators)


def _given(method: str, values: Mapping[str, Any], known: Mapping[str, Declaration]) -> dict[str, Any]:
    for key in values.keys() - known.keys():
        raise TypeError(f"{method} has no keyword {key!r}; {suggestion(key, known, 'it takes ' + ', '.join(known))}")
    given = {key: _checked(known[key], value) for key, value in values.items() if value is not None}
    if not given:
        raise ValueError(f"{method} was given nothing to change; it takes {', '.join(known)}")
    return given


def _checked(field: Declaration, value: Any) -> Any:
    """A number may be infinite only as its default is. Of a surface's three frictions, only the first is given."""
    if field.name == "inertia":
        return _inertia(value)
    lower, upper = field.bounds or ANY
    if np.ndim(field.default) and field.name != "friction":
        numbers = [
            within(field.keyword, x, lower, upper) for x in finite(field.keyword, value, np.shape(field.default))
        ]
        return tuple(numbers) if isinstance(field.default, tuple) else frozen(numbers)
    if isinstance(field.default, bool):
        return bool(value)
    if isinstance(field.default, float) and np.array_equal(value, field.default):
        return field.default
    number = within(field.keyword, value, lower, upper)
    return int(number) if isinstance(field.default, int) else number


def _with_values(record: _Record, known: Mapping[str, Declaration], given: Mapping[str, Any]) -> _Record:
    return replace(record, **{known[key].name: value for key, value in given.items() if key in known})


def _changed_link(link: Link, given: Mapping[str, Any]) -> Link:
    if "mass" in given and link.mass > 0:
        link = replace(link, inertia=frozen(link.inertia * (given["mass"] / link.mass)))
    return replace(_with_values(link, _OF_BODIES, given), collisions=_with_surface(link.collisions, given))


def _inertia(value: ArrayLike) -> Array:
    inertia = finite("inertia", np.diag(value) if np.shape(value) == (3,) else value, (3, 3))
    rounding = 1e-9 * np.abs(inertia).max()
    if np.abs(inertia - inertia.T).max() > rounding or np.linalg.eigvalsh(inertia)[0] < -rounding:
        raise ValueError("inertia must be symmetric, with no negative principal moment")
    return frozen((inertia + inertia.T) / 2)


def _with_surface(shapes: tuple[Shape, ...], given: Mapping[str, Any]) -> tuple[Shape, ...]:
    return tuple(replace(shape, surface=_changed_surface(shape.surface, given)) for shape in shapes)


def _changed_surface(surface: Surface, given: Mapping[str, Any]) -> Surface:
    if "friction" in given:
        surface = replace(isotropic(surface), condim=max(surface.condim, 3))
        given = {**given, "friction": (given["friction"], *surface.friction[1:])}
    surface = _with_values(surface, _OF_SURFACES, given)
    if given.get("contact_stiffness") == 0:
        raise ValueError("contact_stiffness must be positive, in N/m, not 0")
    if given.get("contact_damping") and surface.stiffness == math.inf:
        raise ValueError("contact_damping needs a contact_stiffness: a rigid contact has nothing to damp")
    return surface


def _changed_joint(joint: Joint, given: Mapping[str, Any]) -> Joint:
    has_motion = joint.nv or joint.axis.any()
    for key in given:
        if joint.nv != 1 and not (has_motion and joint.type.value in _OF_JOINTS[key].also_on.split()):
            raise ValueError(f"{joint.type.value} joint {joint.name!r} has no {key}")
    changed = _with_values(joint, _OF_JOINTS, given)
    if "lower" in given or "upper" in given:
        ordered(f"joint {joint.name!r}", 0.0 if joint.type is JointType.SPHERICAL else changed.lower, changed.upper)
    return changed
