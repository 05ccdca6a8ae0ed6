"""What acts on the joints' coordinates: drives, mimics, and the state in which the stage starts."""

import math
from collections.abc import Container, Iterator
from dataclasses import replace

import numpy as np

from robosim.description import Actuator, Coupling, Description, KeyframeValues, codes
from robosim.description.soundness import structure_errors
from robosim.formats import input_limits
from robosim.formats.usd.bodies import Bodies
from robosim.formats.usd.joints import Dof
from robosim.formats.usd.softness import softness_of
from robosim.formats.usd.stage import Prim
from robosim.model.core import Model
from robosim.model.kinematics import jacobian, link_poses, mass_matrix
from robosim.spatial import ZERO_VECTOR, transform_points

INITIAL = "initial"


def read_drives(dofs: list[Dof]) -> tuple[Actuator, ...]:
    """Return an actuator for each drive, named after its joint. Its control is its target, or else its effort."""
    actuators = []
    for dof in (dof for dof in dofs if f"PhysicsDriveAPI:{dof.word}" in dof.prim.schemas):
        if dof.joint.nv > 1:
            dof.prim.note_unsupported("drives on ball joints")
            continue
        kp, kv = (_setting(dof, gain) * dof.effort_unit / dof.unit for gain in ("stiffness", "damping"))
        most = dof.prim.number(f"drive:{dof.word}:physics:maxForce", default=math.inf, finite=False) * dof.effort_unit
        most = most if most < input_limits.MAGNITUDE else math.inf
        drive = Actuator(dof.joint.name, dof.joint.name, kind="motor", force_range=(-most, most))
        if kp:
            push = kv * _setting(dof, "targetVelocity") * dof.unit
            drive = replace(drive, kind="position", gain=(kp, 0.0, 0.0), bias=(push, -kp, -kv))
        elif kv:
            drive = replace(drive, kind="velocity", gain=(kv, 0.0, 0.0), bias=(0.0, 0.0, -kv))
        source = dof.prim.source_of(f"drive:{dof.word}:physics:stiffness")
        actuators.append(replace(drive, speed_limit=dof.joint.velocity_limit or math.inf, source=source))
    return tuple(actuators)


def with_drives_finished(description: Description, bodies: Bodies, dofs: list[Dof]) -> Description:
    """Return the description with its acceleration drives scaled, and a keyframe if it starts away from zero."""
    moving, driven = (
        {joint.name for joint in description.joints if joint.nv == 1},
        {a.name for a in description.actuators},
    )
    dofs = [dof for dof in dofs if dof.joint.name in moving]
    positions: dict[str, tuple[float, ...]] = {}
    velocities: dict[str, tuple[float, ...]] = {}
    controls = {}
    for dof in dofs:
        name, state = dof.joint.name, f"state:{dof.word}:physics:"
        position = dof.prim.number(state + "position", default=dof.joint.reference / dof.unit) * dof.unit
        positions |= {name: (position,)} if abs(position - dof.joint.reference) > 1e-5 else {}
        velocities |= {name: (speed * dof.unit,)} if (speed := dof.prim.number(state + "velocity")) else {}
        aim = "targetPosition" if _setting(dof, "stiffness") else "targetVelocity" if _setting(dof, "damping") else ""
        if name in driven and aim and (target := _setting(dof, aim) * dof.unit):
            controls[name] = target
    velocities |= _of_bodies(description, bodies, velocities)
    if positions or controls:
        first = next(dof.prim for dof in dofs if dof.joint.name in {*positions, *controls})
        message = f"joint positions and drive targets apply only from the keyframe {INITIAL!r}"
        first.report(codes.IGNORED_ELEMENT, message, f"start there, as with --keyframe {INITIAL}")
    if positions or velocities or controls:
        key = KeyframeValues(INITIAL, positions, velocities, controls, source=description.source)
        description = replace(description, keyframes=(replace(key, starts_moving=bool(velocities)),))
    weighed = {d.joint.name: d.prim for d in dofs if d.prim.value(f"drive:{d.word}:physics:type") == "acceleration"}
    return _with_inertia_in_gains(description, weighed, dofs) if weighed.keys() & driven else description


def _of_bodies(description: Description, bodies: Bodies, given: Container[str]) -> dict[str, tuple[float, ...]]:
    """Return the joint velocities that come nearest to those which bodies state, of their centres of mass."""
    stated = {
        prim: [prim.numbers(f"physics:{word}", 3) for word in ("velocity", "angularVelocity")] for prim in bodies.links
    }
    stated = {prim: both for prim, both in stated.items() if any(part is not None and part.any() for part in both)}
    if not stated or structure_errors(description):
        return {}
    from scipy.sparse import csr_array, linalg, vstack

    robot, rows, twists = Model(description), [], []
    poses = link_poses(robot, robot.rest_pose)
    for prim, (linear, angular) in stated.items():
        link, R_WB = robot.link(bodies.links[prim].name), prim.pose[:3, :3]
        if link.is_mocap:
            prim.note_unsupported("velocities of kinematic bodies", "move them by their pose")
        rows.append(
            csr_array(jacobian(robot, poses, link.index, transform_points(poses[link.index], link.center_of_mass)))
        )
        twists += [ZERO_VECTOR if linear is None else R_WB @ linear * prim.stage.metres]
        twists += [ZERO_VECTOR if angular is None else R_WB @ np.radians(angular)]
    v = linalg.lsqr(vstack(rows), np.concatenate(twists), atol=1e-14, btol=1e-14)[0]
    found = {j.name: tuple(v[j.v_index : j.v_index + j.nv].tolist()) for j in robot.joints if j.nv}
    return {name: own for name, own in found.items() if name not in given and np.abs(own).max() > 1e-12}


def read_mimics(dofs: list[Dof]) -> Iterator[Coupling]:
    """Newton's rule is follower = coef0 + coef1 leader, and PhysX's is follower + gearing leader + offset = 0."""
    of_prim: dict[Prim, dict[str, Dof]] = {}
    for dof in dofs:
        of_prim.setdefault(dof.prim, {})[dof.word] = dof
    for prim, own in of_prim.items():
        rules = []
        if prim.value("newton:mimicEnabled", default=True):
            line = prim.number("newton:mimicCoef0"), prim.number("newton:mimicCoef1", default=1.0)
            rules += [("", target, "", line) for target in prim.targets("newton:mimicJoint")]
        for kind, _, word in (schema.partition(":") for schema in prim.schemas if not rules):
            stem = f"physxMimicJoint:{word}:"
            for target in prim.targets(stem + "referenceJoint") if kind == "PhysxMimicJointAPI" else ():
                line = 0.0 - prim.number(stem + "offset"), -prim.number(stem + "gearing", default=1.0)
                rules.append((word, target, prim.value(stem + "referenceJointAxis", default="rotX"), line))
        for word, leading_prim, leading_word, (offset, factor) in rules:
            follower, leader = _chosen(own, word), _chosen(of_prim.get(leading_prim, {}), leading_word)
            if follower is None or leader is None:
                prim.note_unsupported("mimics of joints that have not exactly one axis")
            else:
                line = offset * follower.unit, factor * (follower.unit / leader.unit)
                name, softness = follower.joint.name, softness_of(prim, Coupling)
                powers = [prim.number(f"mjc:coef{power}") for power in (2, 3, 4)]
                yield Coupling(
                    name, name, leader.joint.name, (*line, *powers * any(powers)), source=prim.source, **softness
                )


def _chosen(dofs: dict[str, Dof], word: str) -> Dof | None:
    dof = next(iter(dofs.values())) if len(dofs) == 1 else dofs.get(word)
    return dof if dof and dof.joint.nv == 1 else None


def _setting(dof: Dof, name: str) -> float:
    return dof.prim.number(f"drive:{dof.word}:physics:{name}")


def _with_inertia_in_gains(description: Description, prims: dict[str, Prim], dofs: list[Dof]) -> Description:
    """The gains of an acceleration drive are for unit inertia. The real one is taken with the other joints free."""
    if structure_errors(description):
        return description
    robot, units = Model(description), {dof.joint.name: dof for dof in dofs}
    if robot.nv > input_limits.TUNED_DOFS:
        message = f"acceleration drives work for at most {input_limits.TUNED_DOFS:,} degrees of freedom"
        raise codes.TOO_LARGE.error(description.source, message, 'give the drives the type "force"')
    response = np.diag(np.linalg.pinv(mass_matrix(robot, robot.rest_pose), hermitian=True))

    def scaled(drive: Actuator) -> Actuator:
        if drive.name not in prims or drive.kind == "motor":
            return drive
        hint = "each has the gains that its inertia at rest calls for"
        prims[drive.name].note_unsupported("the changing gains of acceleration drives", hint)
        dof = units[drive.name]
        factor = dof.unit / dof.effort_unit / max(float(response[robot.joint(drive.name).v_index]), 1e-15)
        gain, (push, kp, kv) = drive.gain[0], drive.bias
        return replace(drive, gain=(gain * factor, 0.0, 0.0), bias=(push * factor, kp * factor, kv * factor))

    return replace(description, actuators=tuple(map(scaled, description.actuators)))
