"""The parameters that a fit by simulation changes, given what was asked and what the log holds."""

from collections.abc import Iterator

import numpy as np

from robosim.description import Actuator, Link
from robosim.description.phrases import listed
from robosim.diagnostics import Source
from robosim.dynamics.dynamics import Dynamics
from robosim.formats.text_files import InputError
from robosim.identification.guesses import guesses_for
from robosim.identification.replay import Replay
from robosim.identification.scalars import Scalar, Scalars, gains_of, of_actuator, of_contact, of_joint, of_mass
from robosim.identification.segments import Segments
from robosim.identification.selection import LOSSES, OF_ACTUATORS, OF_CONTACTS, Selection
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array

_USUAL = (*LOSSES, *OF_ACTUATORS, "contact_friction")


def chosen(
    selection: Selection, replay: Replay, dynamics: Dynamics, segments: Segments, here: Source | None
) -> tuple[Scalars, Array]:
    """Return the parameters, and a first guess at their values."""
    robot, touched = dynamics.robot, _touched(replay, dynamics.robot, segments)
    if (of_contacts := selection.asked(OF_CONTACTS)) and not touched:
        problem = f"nothing touches in this log, so it cannot show {of_contacts[0]}"
        raise InputError(f"{problem}; is ground=True or --ground missing?", here)
    is_thrown = not (replay.commanded or replay.pushed)
    usual = (*_USUAL, *["inertia"] * selection.names_links, *["restitution"] * is_thrown)
    selection.complete(usual, ["inertia", "restitution"])
    of_actuators = list(_of_actuators(selection, replay, robot, here))
    guesses = guesses_for(replay, dynamics, segments, {scalar.name for scalar in of_actuators})
    each = [
        *(of_mass(robot, robot.link(name), kind) for name, kind in selection.masses()),
        *_of_joints(selection, replay, robot, guesses.usual, here),
        *of_actuators,
        *_of_contacts(selection, robot, touched),
    ]
    if not each:
        problem = "there is nothing to fit: the log has no revolute or prismatic joint, and nothing touches"
        raise InputError(f"{problem}; is ground=True or --ground missing?", here)
    return Scalars(each), np.array([guesses.values.get(scalar.name, scalar.before) for scalar in each])


def _touched(replay: Replay, robot: Robot, segments: Segments) -> list[str]:
    """Return the moving links that touch something when the file's robot replays the log."""
    forces, is_moved = replay.run(robot, segments, ["contact_forces"])[0].contact_forces, {-1: False}
    for link, parent in enumerate(robot.shape.parents.tolist()):
        is_moved[link] = is_moved[parent] or robot.joints[link].nv > 0
    links = (link for link in robot.links if is_moved[link.index] and link.collisions)
    return [link.name for link in links if forces is not None and forces[..., link.index, :].any()]


def _of_joints(
    selection: Selection, replay: Replay, robot: Robot, usual: dict[str, Array], here: Source | None
) -> Iterator[Scalar]:
    owners = {kind: selection.owners(kind, (j.name for j in replay.joints if j.nv == 1)) for kind in LOSSES}
    for name in dict.fromkeys(name for names in owners.values() for name in names):
        if not (joint := robot.joint(name)).nv:
            raise InputError(f"the log has no positions of {name!r}, so it cannot show its losses", here)
        yield from (of_joint(joint, kind, usual[kind][joint.v_index]) for kind in LOSSES if name in owners[kind])


def _of_actuators(selection: Selection, replay: Replay, robot: Robot, here: Source | None) -> Iterator[Scalar]:
    commanded = [actuator for actuator in replay.commanded if not actuator.is_input]
    owners = {kind: selection.owners(kind, (a.name for a in commanded if _has(a, kind))) for kind in OF_ACTUATORS}
    for kind in selection.asked(OF_ACTUATORS):
        if lacking := [name for name in owners[kind] if name not in {actuator.name for actuator in commanded}]:
            raise InputError(f"the log has no '{lacking[0]}.ctrl', so it cannot show '{lacking[0]}.{kind}'", here)
        if not owners[kind]:
            raise InputError(f"the log has no commands, such as 'elbow.ctrl', of an actuator with a {kind}", here)
    for actuator in commanded:
        yield from (of_actuator(robot, actuator, kind) for kind in OF_ACTUATORS if actuator.name in owners[kind])


def _has(actuator: Actuator, kind: str) -> bool:
    """Beside its gains, a servo's strength is only the limit of its force."""
    gains = gains_of(actuator)
    if kind == "strength":
        has_limit, is_servo = np.isfinite(actuator.force_range).any() or actuator.motor, gains["kp"] or gains["kv"]
        return bool(has_limit or not is_servo) and not (actuator.is_input or actuator.muscle)
    return not actuator.is_input and (kind == "delay" or gains[kind] > 0)


def _of_contacts(selection: Selection, robot: Robot, touched: list[str]) -> Iterator[Scalar]:
    sprung = selection.owners("contact_stiffness", touched)
    sprung += [link.name for link in robot.links if any(s.surface.stiffness < np.inf for s in link.collisions)]
    for kind in OF_CONTACTS:
        usual = [name for name in touched if kind != "restitution" or name not in sprung]
        for name in selection.owners(kind, usual):
            if kind == "restitution" and name in sprung:
                raise ValueError(f"a contact with a stiffness bounces by its damping; fit '{name}.contact_damping'")
            if kind == "contact_damping" and name not in sprung:
                raise ValueError(f"a rigid contact has nothing to damp; fit '{name}.contact_stiffness' too")
            yield of_contact(robot, robot.link(name), kind)


def with_own_friction(robot: Robot, names: list[str], warnings: list[str]) -> Robot:
    """Of two shapes the rougher decides, so these links need priority over the scene for their friction to show."""
    trees = np.cumsum(robot.shape.parents < 0)
    own = {trees[robot.link(name).index] for name in names}
    others = [description_of(robot).world, *(link for link in robot.links if trees[link.index] not in own)]
    surfaces = [shape.surface for link in others for shape in link.collisions]
    if not names or not surfaces:
        return robot
    highest = max(surface.priority for surface in surfaces)
    if not (names := [name for name in names if _may_be_overruled(robot.link(name), highest)]):
        return robot
    warnings.append(f"{listed(names)} got priority over the scene, whose friction would else count where it is higher")
    return robot.with_links(names, priority=highest + 1)


def _may_be_overruled(link: Link, priority: int) -> bool:
    """A shape that touches only in explicit pairs has their friction, which follows the link's."""
    surfaces = [shape.surface for shape in link.collisions]
    return any((surface.contype or surface.conaffinity) and surface.priority <= priority for surface in surfaces)
