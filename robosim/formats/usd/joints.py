"""Joint prims, as simple joints in series, in SI units and radians."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pxr import UsdPhysics

from robosim.description import Coupling, Joint, JointType, codes
from robosim.description.linkage import Connection, in_series, motion_of, travel
from robosim.formats.usd.bodies import Bodies
from robosim.formats.usd.shapes import axis_frame
from robosim.formats.usd.softness import softness_of
from robosim.formats.usd.stage import Prim, Stage, unique_names
from robosim.spatial import IDENTITY, Array, frozen, inverse, transform, transform_points

_ONE_AXIS = {
    "PhysicsRevoluteJoint": (JointType.REVOLUTE, "angular"),
    "PhysicsPrismaticJoint": (JointType.PRISMATIC, "linear"),
}
_SIX_AXES = {
    f"{way}{letter}": (joint_type, axis)
    for way, joint_type in (("trans", JointType.PRISMATIC), ("rot", JointType.REVOLUTE))
    for letter, axis in zip("XYZ", np.eye(3), strict=True)
}
_ENDLESS = 1e16  # PhysX writes the largest float for no limit.
_ENDLESS_SPEED = 1e6  # PhysX's default.
_ROUNDING, _APART = 1e-5, 1e-3  # In m or rad.


class Dof(NamedTuple):
    """One simple joint of a prim. `word` names it in the prim's drives and limits, as "angular" or "rotX" does."""

    prim: Prim
    word: str
    joint: Joint

    @property
    def unit(self) -> float:
        """The stage's unit of position, in rad or m."""
        return self.prim.stage.metres if self.joint.type is JointType.PRISMATIC else math.pi / 180

    @property
    def effort_unit(self) -> float:
        """The stage's unit of effort, in N m or N."""
        stage = self.prim.stage
        return stage.kilograms * stage.metres ** (1 if self.joint.type is JointType.PRISMATIC else 2)


def read_joints(stage: Stage, bodies: Bodies) -> tuple[list[Connection], list[Dof]]:
    """Return what joins the bodies, and each simple joint in it that moves."""
    prims = [prim for prim in stage.prims.values() if prim.usd.IsA(UsdPhysics.Joint)]
    names, dofs = unique_names(prims), []
    stacks: dict[object, tuple[list[Joint], bool]] = {}
    for prim in prims:
        own = list(_dofs(prim, names[prim], bodies)) if prim.value("physics:jointEnabled", default=True) else []
        if own:
            is_cycle, joint = bool(prim.value("physics:excludeFromArticulation")), own[0].joint
            key = (joint.parent, joint.child) if not is_cycle and joint.nv and _adds_mobility(prim) else prim
            stacks.setdefault(key, ([], is_cycle))[0].extend(dof.joint for dof in own)
            dofs += [dof for dof in own if dof.joint.nv]
    return [in_series(joints, is_cycle) for joints, is_cycle in stacks.values()], dofs


def _adds_mobility(prim: Prim) -> bool:
    """MJCF's several joints in one body become joints between the same two bodies, which are not a loop."""
    return "MjcJointAPI" in prim.schemas or any(p.value("newton:jointsAddMobility") for p in prim.lineage())


def _dofs(prim: Prim, name: str, bodies: Bodies) -> Iterator[Dof]:
    (parent, X_WP, X_PJ), (child, X_WC, X_CJ) = (_end(prim, side, bodies) for side in "01")
    if parent is None and child is None:
        return
    sources = {"limit": prim.source_of("physics:lowerLimit")}
    joint = Joint(
        name, JointType.FIXED, parent, child, X_PJ, frozen(inverse(X_CJ)), source=prim.source, sources=sources
    )
    joint = replace(joint, **softness_of(prim, Joint), collision_enabled=bool(prim.value("physics:collisionEnabled")))
    if prim.value("physics:excludeFromArticulation"):  # All equalities have the same attributes.
        joint = replace(joint, **softness_of(prim, Coupling), span=prim.number("mjc:torqueScale") or None)
    drawn = inverse(X_WP @ X_PJ) @ X_WC @ X_CJ
    if prim.type in _ONE_AXIS:
        joint_type, word = _ONE_AXIS[prim.type]
        joint = replace(joint, type=joint_type, axis=frozen(axis_frame(prim, "physics:axis", "X")[:, 2]))
        dof = _limited(Dof(prim, word, joint), "physics:lowerLimit", "physics:upperLimit")
        yield _with_dynamics(dof._replace(joint=_as_drawn([dof.joint], drawn, prim)[0]))
    elif prim.type == "PhysicsSphericalJoint":
        yield _with_dynamics(Dof(prim, "angular", *_as_drawn([replace(joint, type=JointType.SPHERICAL)], drawn, prim)))
    elif prim.type == "PhysicsFixedJoint":
        yield Dof(prim, "", *_as_drawn([joint], drawn, prim))
    elif prim.type == "PhysicsJoint":
        yield from _of_six_axes(prim, joint, drawn)
    else:
        prim.note_unsupported(f"joints of type {prim.type}")


def _end(prim: Prim, side: str, bodies: Bodies) -> tuple[str | None, Array, Array]:
    """Return a link, its pose, and the joint's frame in it. The joint may name a prim that is only part of it."""
    target, stage = next(iter(prim.targets(f"physics:body{side}")), None), prim.stage
    body, position = bodies.owner(target), prim.numbers(f"physics:localPos{side}", 3)
    pose = target.pose if target else transform(stage.world_from_stage)
    placement = target.placement if target else transform(stage.world_from_stage * stage.metres)
    X_WL = body.pose if body else IDENTITY
    X_LT = IDENTITY if body and body is target else inverse(X_WL) @ pose
    offset = np.zeros(3) if position is None else pose[:3, :3].T @ placement[:3, :3] @ position
    frame = transform(X_LT[:3, :3] @ prim.rotation(f"physics:localRot{side}"), transform_points(X_LT, offset))
    return bodies.name(target), X_WL, frozen(frame)


def _as_drawn(joints: Sequence[Joint], drawn: Array, prim: Prim) -> list[Joint]:
    """Let joints in series rest where the stage has their bodies, if they can reach that.

    `drawn` is between the two frames. Slides come first, and then hinges in the order x, y, z.
    """
    hinges = [joint for joint in joints if joint.type is JointType.REVOLUTE]
    positions, reached = [], [IDENTITY]
    angles = _angles(drawn[:3, :3], hinges) if len(hinges) > 1 else {}
    for joint in joints:
        position = angles[joint] if joint in angles else travel(joint, drawn) if joint.nv == 1 else 0.0
        if joint in hinges and not joint.lower - _APART <= position <= joint.upper + _APART:
            turns = (position - math.tau, position + math.tau)
            position = next((p for p in turns if joint.lower <= p <= joint.upper), position)
        motion = transform(drawn[:3, :3]) if joint.nv > 1 else motion_of(joint, position)
        if joint.type is JointType.FIXED and None in (joint.parent, joint.child):
            motion = drawn  # Isaac leaves a base's anchor at the origin when the robot is moved.
        positions.append(position)
        reached.append(reached[-1] @ motion)
    if np.abs(reached[-1] - drawn).max() > _APART and not prim.value("physics:excludeFromArticulation"):
        message = "the joint's frames on its two bodies do not meet where the stage has them; the frames hold"
        prim.report(codes.TOLERATED_VALUE, message, "correct localPos and localRot, or move the bodies")
    if np.abs(reached[-1] - IDENTITY).max() < _ROUNDING:
        return list(joints)
    rest = [*(inverse(motion) @ reached[-1] for motion in reached[1:-1]), IDENTITY]
    return [
        replace(
            joint,
            parent_link_from_joint=frozen(joint.parent_link_from_joint @ motion),
            joint_from_child_link=frozen(remaining @ joint.joint_from_child_link),
            reference=position,
        )
        for joint, position, motion, remaining in zip(joints, positions, reached[1:], rest, strict=True)
    ]


def _angles(rotation: Array, hinges: Sequence[Joint]) -> dict[Joint, float]:
    """Return the angles by which two or three hinges, about x, y and z in this order, make a rotation."""
    first, last = hinges[0], hinges[-1]
    # The last axis is turned by the others alone, and keeps its angle to the first but for a hinge between.
    seen = rotation @ last.axis
    angles = {first: math.atan2(seen @ np.cross(first.axis, last.axis), seen @ last.axis)}
    if len(hinges) == 3:
        angles[hinges[1]] = math.asin(np.clip(seen @ first.axis, -1.0, 1.0))
    left = transform(rotation)
    for hinge, angle in angles.items():
        left = motion_of(hinge, -angle) @ left
    return angles | {last: travel(last, left)}


def _of_six_axes(prim: Prim, joint: Joint, drawn: Array) -> Iterator[Dof]:
    """Each axis is free unless it has a limit, and locked by a limit whose low end is not below its high one."""
    dofs = [
        _limited(
            Dof(prim, word, replace(joint, type=kind, axis=frozen(axis))),
            *(f"limit:{word}:physics:{end}" for end in ("low", "high")),
        )
        for word, (kind, axis) in _SIX_AXES.items()
    ]
    moving = [dof for dof in dofs if dof.joint.lower < dof.joint.upper]
    plain = [
        d
        for d in moving
        if (d.joint.lower, d.joint.upper) == (-math.inf, math.inf) and f"PhysicsDriveAPI:{d.word}" not in prim.schemas
    ]
    if "PhysicsLimitAPI:distance" in prim.schemas:
        prim.note_unsupported("limits on a distance")
    if len(plain) == 6:
        return
    if sum(dof.joint.type is JointType.REVOLUTE for dof in plain) == 3:
        moving[-3:] = [Dof(prim, "angular", replace(joint, type=JointType.SPHERICAL))]
    if not moving:
        yield Dof(prim, "", *_as_drawn([joint], drawn, prim))
        return
    for dof, placed in zip(moving, _as_drawn([dof.joint for dof in moving], drawn, prim), strict=True):
        name = f"{joint.name}_{dof.word}" if len(moving) > 1 else joint.name
        yield _with_dynamics(dof._replace(joint=replace(placed, name=name)))


def _bound(prim: Prim, attribute: str, default: float) -> float:
    bound = prim.number(attribute, default=default, finite=False)
    return bound * math.inf if abs(bound) >= _ENDLESS else bound


def _limited(dof: Dof, low: str, high: str) -> Dof:
    lower, upper = _bound(dof.prim, low, -math.inf) * dof.unit, _bound(dof.prim, high, math.inf) * dof.unit
    return dof._replace(joint=replace(dof.joint, lower=lower, upper=upper))


def _with_dynamics(dof: Dof) -> Dof:
    """Newton's and PhysX's attributes are in the stage's units and degrees; most of those from URDF or MJCF are SI."""
    prim, unit, effort, own = dof.prim, dof.unit, dof.effort_unit, f"physxJointAxis:{dof.word}:"
    if 0 < prim.number("newton:limitStiffness", f"physxLimit:{dof.word}:stiffness", finite=False) < math.inf:
        prim.note_unsupported("springy limits", "limits are rigid")
    inertia = effort / (unit if dof.joint.type is JointType.PRISMATIC else 1.0)
    armature = prim.number("newton:armature", own + "armature", "physxJoint:armature") * inertia
    damping = prim.number("newton:damping", own + "viscousFrictionCoefficient") * effort / unit
    friction = prim.number("newton:friction", own + "dynamicFrictionEffort", own + "staticFrictionEffort") * effort
    joint = replace(
        dof.joint,
        armature=armature or prim.number("mjc:armature"),
        damping=damping or prim.number("mjc:damping", "urdf:dynamics:damping"),
        friction=friction or prim.number("mjc:frictionloss", "urdf:dynamics:friction"),
        stiffness=prim.number("mjc:stiffness"),
    )
    if joint.nv > 1:
        return dof._replace(joint=joint)
    speeds = ("newton:velocityLimit", own + "maxJointVelocity", "physxJoint:maxJointVelocity")
    speed = prim.number(*speeds, default=math.inf, finite=False)
    rated = (-prim.number("mjc:actuatorfrcrange:min"), prim.number("mjc:actuatorfrcrange:max"))
    strongest = max(rated) or _bound(prim, f"drive:{dof.word}:physics:maxForce", math.inf) * effort
    scene = prim.stage.scene
    as_in_mjcf = 1.0 if scene and scene.value("mjc:compiler:angle") == "radian" else unit
    joint = replace(
        joint,
        velocity_limit=speed * unit if speed < _ENDLESS_SPEED else _bound(prim, "urdf:limit:velocity", math.inf),
        effort_limit=_bound(prim, "urdf:limit:effort", strongest),
        soft_lower=prim.number("urdf:safety_controller:soft_lower_limit", default=-math.inf),
        soft_upper=prim.number("urdf:safety_controller:soft_upper_limit", default=math.inf),
        reference=joint.reference + prim.number("mjc:ref") * as_in_mjcf,
        limit_margin=prim.number("mjc:margin"),
        spring_rest=prim.number("mjc:springref") * as_in_mjcf,
    )
    return dof._replace(joint=joint)
