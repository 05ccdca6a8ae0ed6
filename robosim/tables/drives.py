"""The rows of actuators, and of the drives that sum them."""

import math
from dataclasses import dataclass, field

from robosim.description import Activation, Actuator, JointType, Tendon
from robosim.description.drives import UNBOUNDED
from robosim.model.cables import crossed_joints, thrust_joints
from robosim.model.core import tendon_named
from robosim.robot import Robot
from robosim.tables.constraints import add_constraint
from robosim.tables.coordinates import Coordinate, Coordinates
from robosim.tables.kinds import ConstraintKind
from robosim.tables.members import Members
from robosim.tables.pools import BLANK, Pools, Span
from robosim.tables.settings import Settings


@dataclass(slots=True)
class Drive:
    """The actuators on one coordinate. `gears` overrides theirs where the coordinate already holds it."""

    coordinate: Coordinate
    force_range: tuple[float, float] = UNBOUNDED
    is_on_joint: bool = False
    may_be_implicit: bool = True
    gears: tuple[float, float] | None = None
    actuators: list[Actuator] = field(default_factory=list)
    velocity_limit: int = BLANK

    @property
    def may_be_row(self) -> bool:
        return self.velocity_limit != BLANK or any(map(_is_stiff, self.actuators))


def drives_of(coordinates: Coordinates, members: Members) -> list[Drive]:
    """Return a mechanism's drives, those on joints last."""
    robot, drives = coordinates.tree.robot, {}
    for joint in (coordinates.tree.joints[body] for body in coordinates.bodies):
        if joint.nv == 1 and (joint.compensates_by_actuator or joint.actuator_range != UNBOUNDED):
            coordinate = coordinates.of_joint(joint)
            drives[coordinate.row] = Drive(coordinate, joint.actuator_range, is_on_joint=True)
    for actuator in members.actuators:
        if actuator.tendon:
            tendon = tendon_named(robot, actuator.tendon)
            bounds = _one_clamp(robot, tendon)
            drive = Drive(coordinates.of_tendon(tendon), bounds or tendon.actuator_range, may_be_implicit=bool(bounds))
        elif actuator.site:
            is_free = _are_unclamped(robot, thrust_joints(robot, actuator))
            drive = Drive(coordinates.of_thruster(actuator), may_be_implicit=is_free, gears=(1.0, 1.0))
        elif (joint := robot.joint(str(actuator.joint))).nv == 1:
            drive = Drive(coordinates.of_joint(joint), is_on_joint=True)
        else:
            coordinate = coordinates.of_sum(joint, dict(zip(coordinates.dofs_of(joint), actuator.gear, strict=False)))
            drive = Drive(coordinate, gears=(1.0, float(joint.type is JointType.SPHERICAL)))
        drives.setdefault(drive.coordinate.row, drive).actuators.append(actuator)
    return sorted(drives.values(), key=lambda drive: drive.is_on_joint)


def _are_unclamped(robot: Robot, joints: set[int]) -> bool:
    return all(robot.joints[index].actuator_range == UNBOUNDED for index in joints)


def _one_clamp(robot: Robot, tendon: Tendon) -> tuple[float, float] | None:
    """Return a clamp on a tendon's force that does what those of its joints do too. A row can have only one."""
    if not _are_unclamped(robot, crossed_joints(robot, tendon)):
        return None
    terms = [(robot.joint(name), c) for name, c in zip(tendon.joints, tendon.coefficients, strict=True) if c]
    clamps = {tuple(sorted(end / coefficient for end in joint.actuator_range)) for joint, coefficient in terms}
    if clamps <= {UNBOUNDED}:
        return tendon.actuator_range
    pulled = [tendon_named(robot, a.tendon) for a in robot.actuators if a.tendon not in (None, tendon.name)]
    shared = {a.joint for a in robot.actuators} | {name for other in pulled for name in other.joints}
    if len(clamps) > 1 or any(joint.name in shared or joint.compensates_by_actuator for joint, _ in terms):
        return None
    lower, upper = clamps.pop()
    return max(lower, tendon.actuator_range[0]), min(upper, tendon.actuator_range[1])


def add_velocity_limits(pools: Pools, drives: list[Drive]) -> None:
    for drive in drives:
        top = min((actuator.speed_limit for actuator in drive.actuators), default=math.inf)
        if 0 < top < math.inf:
            drive.velocity_limit = add_constraint(
                pools, ConstraintKind.VELOCITY_LIMIT, drive.coordinate, upper=top, min_speed=-top, max_speed=top
            )


def add_drives(pools: Pools, drives: list[Drive], settings: Settings) -> None:
    for drive in drives:
        lower, upper = drive.force_range
        ends = [sorted(a.gear[0] * end for end in a.force_range) for a in drive.actuators if a.gear[0]]
        row = pools.add(
            "Drive",
            constraint=add_constraint(pools, ConstraintKind.DRIVE, drive.coordinate, lower=lower, upper=upper),
            velocity_limit=drive.velocity_limit,
            has_velocity_limit=drive.velocity_limit != BLANK,
            is_on_joint=drive.is_on_joint,
            is_stiff=any(map(_is_stiff, drive.actuators)),
            lower=max(lower, sum(least for least, _ in ends)),
            upper=min(upper, sum(most for _, most in ends)),
        )
        for actuator in drive.actuators:
            _add_actuator(pools, actuator, drive, row, settings)


def add_adhesions(pools: Pools, robot: Robot, settings: Settings) -> Span:
    for actuator in (actuator for actuator in robot.actuators if actuator.link):
        _add_actuator(pools, actuator, Drive(Coordinate(BLANK, 1.0), may_be_implicit=False), BLANK, settings)
        link = robot.link(str(actuator.link)).index
        pools.add("Adhesion", actuator=pools.named["Actuator", actuator.name], link=link)
    return pools.since("Adhesion", 0)


def _is_stiff(actuator: Actuator) -> bool:
    return any((*actuator.gain[1:], *actuator.bias[1:], actuator.motor, actuator.muscle))


def _add_actuator(pools: Pools, actuator: Actuator, drive: Drive, row: int, settings: Settings) -> None:
    gear, length_gear = drive.gears or (actuator.gear[0], actuator.gear[0])
    ranges = {"control": actuator.control_range, "force": actuator.force_range, "activation": actuator.activation_range}
    pools.add_named(
        "Actuator",
        actuator.name,
        drive=row,
        control_index=actuator.index,
        gear=gear,
        length_gear=length_gear,
        gain=actuator.gain,
        bias=actuator.bias,
        strength=1.0,
        is_implicit=drive.may_be_implicit and _is_stiff(actuator) and gear != 0,
        shares_drive=sum(map(_is_stiff, drive.actuators)) > 1,
        has_activation=actuator.activation is not Activation.NONE,
        acts_early=actuator.acts_early,
        leak=float(actuator.activation is not Activation.INTEGRATOR),
        half_step_gain=_activation_gain(actuator, settings.dt / 2, settings.uses_rk4),
        step_gain=_activation_gain(actuator, settings.dt, settings.uses_rk4),
        **{f"{name}_lower": bounds[0] for name, bounds in ranges.items()},
        **{f"{name}_upper": bounds[1] for name, bounds in ranges.items()},
    )


def _activation_gain(actuator: Actuator, duration: float, is_exact: bool) -> float:
    """Return how far an activation goes towards a steady control in this time."""
    if actuator.activation is Activation.INTEGRATOR:
        return duration
    share = duration / max(actuator.time_constant, 1e-15)
    return -math.expm1(-share) if is_exact or actuator.activation is Activation.FILTER_EXACT else min(share, 1.0)
