"""A robot as text, for `robosim load`."""

import math
import sys
from collections.abc import Iterator

from robosim import Coupling, Joint, JointType, Robot
from robosim.diagnostics import printable
from robosim_cli.constraint_model import model_in_words
from robosim_cli.terminal import print_table

_MOST_CYCLES = 200
_DEEPEST_INDENT = 30  # Beyond this, a level number takes the place of the indent.
_BRANCHES, _ASCII_BRANCHES = ("├─ ", "└─ ", "│  "), ("|- ", "`- ", "|  ")


def print_overview(robot: Robot) -> None:
    """Print the tree, the tables of joints, cycles and actuators, and the totals."""
    print("\n".join(map(printable, [robot.name, *_tree_lines(robot)])))
    follows = {coupling.follower: coupling for coupling in robot.couplings if not coupling.on_tendons}
    if movable := [joint for joint in robot.joints if joint.nv]:
        print()
        header = ["joint", "type", "axis", "lower", "upper", "velocity", "effort", "follows" if follows else ""]
        print_table(header, ([*_joint_cells(joint), _rule(follows.get(joint.name))] for joint in movable))
    if cycles := [(joint, joint.cycle_kind) for joint in robot.joints if joint.cycle_kind]:
        print()
        rows = ([joint.name, kind.value, joint.parent or "world", joint.child or "world"] for joint, kind in cycles)
        print_table(["cycle", "kind", "between", "and"], rows)
    if robot.actuators:
        print()
        rows = ([a.name, a.kind, a.joint or a.tendon or "-", *map(_limit, a.control_range)] for a in robot.actuators)
        print_table(["actuator", "kind", "acts on", "lowest", "highest"], rows)
    print()
    print("\n".join(printable(f"{label:<20}{value}") for label, value in _totals(robot)))


def quick_mobility(robot: Robot) -> int | None:
    """Return the robot's mobility, or None if it has so many cycles that the answer would take minutes."""
    from robosim.model.mobility import mobility

    return mobility(robot) if len(robot.shape.cycles) <= _MOST_CYCLES else None


def _tree_lines(robot: Robot) -> Iterator[str]:
    middle, last, through = _BRANCHES if "utf" in (sys.stdout.encoding or "").lower() else _ASCII_BRANCHES
    parents = robot.shape.parents.tolist()
    last_child = {parent: child for child, parent in enumerate(parents)}
    indents, levels = {-1: ""}, {-1: 0}
    for link, joint, parent in zip(robot.links, robot.joints, parents, strict=False):
        is_last, level = last_child[parent] == link.index, levels[parent] + 1
        levels[link.index] = level
        indents[link.index] = indents[parent] + ("   " if is_last else through) * (level < _DEEPEST_INDENT)
        branch = f"{level}: " if level > _DEEPEST_INDENT else last if is_last else middle
        motion = "fixed" if joint.type is JointType.FIXED else f"{joint.name}, {joint.type.value}"
        yield f"{indents[parent]}{branch}{link.name}  ({motion})" + (f"  {link.mass:.4g} kg" if link.mass else "")


def _joint_cells(joint: Joint) -> list[str]:
    axis = " ".join(f"{round(part, 3) + 0.0:g}" for part in joint.axis.tolist()) if joint.nv == 1 else "-"
    limits = (joint.lower, joint.upper, joint.velocity_limit, joint.effort_limit)
    return [joint.name, joint.type.value, axis, *map(_limit, limits)]


def _limit(value: float) -> str:
    return "-" if math.isinf(value) else f"{value:.5g}"


def _rule(coupling: Coupling | None) -> str:
    if coupling is None:
        return ""
    if coupling.leader is None:
        return f"held at {coupling.coefficients[0]:g}"
    if any(coupling.coefficients[2:]):
        return f"a polynomial of {coupling.leader}"
    offset = coupling.follow(0.0)
    factor = coupling.follow(1.0) - offset
    return (f"{factor:g} * " if f"{factor:g}" != "1" else "") + coupling.leader + (f" {offset:+g}" if offset else "")


def _totals(robot: Robot) -> Iterator[tuple[str, str]]:
    yield "links", str(len(robot.links))
    yield "mass", f"{robot.mass:.6g} kg"
    yield "degrees of freedom", f"{robot.nv}" + (f" (q has {robot.nq} entries)" if robot.nq != robot.nv else "")
    yield "cycles", str(len(robot.shape.cycles))
    if (robot.shape.cycles or robot.couplings) and (free := quick_mobility(robot)) is not None:
        yield "mobility", f"{free} (once cycles and couplings hold)"
    yield "constraint model", model_in_words(robot, robot.constraint_model)
    if robot.keyframes:
        yield "keyframes", ", ".join(robot.keyframes)
