"""What acts on the joints' coordinates: drives, mimics, and the state in which the stage starts."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from robosim.description import Actuator, Coupling, Description, KeyframeValues, codes
from robosim.description.drives import UNBOUNDED
from robosim.description.soundness import structure_errors
from robosim.formats import input_limits
from robosim.formats.usd.joints import Dof
from robosim.formats.usd.softness import softness_of
from robosim.formats.usd.stage import Prim, Stage, unique_names
from robosim.model.core import Model
from robosim.model.kinematics import mass_matrix

INITIAL = "initial"
_MJC_TERMS = {"dyn": "none", "gain": "fixed", "bias": "none"}
_MJC_VALUES = (("gainPrm", (1.0,)), ("biasPrm", (0.0,)), ("gear", (1.0,)))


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


def read_mjc_actuators(stage: Stage, dofs: list[Dof]) -> Iterator[Actuator]:
    """Yield the affine actuators on joints, which Newton's converter keeps from MJCF."""
    joints = {dof.prim: dof.joint.name for dof in dofs if dof.joint.nv == 1}
    prims = [prim for prim in stage.prims.values() if prim.type == "MjcActuator"]
    names = unique_names(prims)
    for prim in prims:
        joint = joints.get(next(iter(prim.targets("mjc:target")), prim))
        kinds = [prim.value(f"mjc:{term}Type", default=usual) for term, usual in _MJC_TERMS.items()]
        gain, bias, gear = (
            np.array([*prim.value(f"mjc:{name}", default=usual), 0.0, 0.0]) for name, usual in _MJC_VALUES
        )
        is_tuned = bias[2] > 0 or prim.number("mjc:inheritRange")
        if joint is None or is_tuned or not {*kinds} <= {"none", "fixed", "affine"}:
            prim.note_unsupported("MjcActuators beyond plain affine ones on a joint")
            continue
        (a, b, c), (d, e, f) = gain[:3].tolist(), (bias[:3] * (kinds[2] == "affine")).tolist()
        yield Actuator(
            names[prim],
            joint,
            gear=(float(gear[0]), 0.0, 0.0, 0.0, 0.0, 0.0),
            gain=(a, b, c) if kinds[1] == "affine" else (a, 0.0, 0.0),
            bias=(d, e, f),
            control_range=_mjc_range(prim, "ctrl"),
            force_range=_mjc_range(prim, "force"),
            source=prim.source,
        )


def _mjc_range(prim: Prim, what: str) -> tuple[float, float]:
    lower, upper = (prim.number(f"mjc:{what}Range:{end}") for end in ("min", "max"))
    return (lower, upper) if lower < upper and prim.value(f"mjc:{what}Limited") != "false" else UNBOUNDED


def with_drives_finished(description: Description, dofs: list[Dof]) -> Description:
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
    if positions or velocities or controls:
        first = next(dof.prim for dof in dofs if dof.joint.name in {*positions, *velocities, *controls})
        message = f"joint states and drive targets apply only from the keyframe {INITIAL!r}"
        first.report(codes.IGNORED_ELEMENT, message, f"start there, as with --keyframe {INITIAL}")
        key = KeyframeValues(INITIAL, positions, velocities, controls, source=first.source)
        description = replace(description, keyframes=(key,))
    weighed = {d.joint.name: d.prim for d in dofs if d.prim.value(f"drive:{d.word}:physics:type") == "acceleration"}
    return _with_inertia_in_gains(description, weighed, dofs) if weighed.keys() & driven else description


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
                if prim.number(stem + "naturalFrequency") > 0:
                    prim.note_unsupported("springy mimics", "they are rigid", stem + "naturalFrequency")
                line = 0.0 - prim.number(stem + "offset"), -prim.number(stem + "gearing", default=1.0)
                rules.append((word, target, prim.value(stem + "referenceJointAxis", default="rotX"), line))
        for word, leading_prim, leading_word, (offset, factor) in rules:
            follower, leader = _chosen(own, word), _chosen(of_prim.get(leading_prim, {}), leading_word)
            if follower is None or leader is None:
                prim.note_unsupported("mimics of joints that have not exactly one axis")
            else:
                line = offset * follower.unit, factor * (follower.unit / leader.unit)
                name, softness = follower.joint.name, softness_of(prim, Coupling)
                yield Coupling(name, name, leader.joint.name, line, source=prim.source, **softness)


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
