"""From which speeds on each joint needs the midpoint rule, and from which on the step cannot follow it."""

import math

import numpy as np

from robosim.description import JointType
from robosim.model.shape_info import limits_of
from robosim.tables.masses import Masses
from robosim.tables.pools import BLANK, Pools
from robosim.tables.solver_constants import (
    ENERGY_GUARD_TURN,
    FAST_SWING,
    FAST_TURN,
    FAST_TURN_ALONE,
    FAST_TURN_IN_LOOP,
    TOO_FAST_TURN,
    TOO_FAST_TURN_ALONE,
    TOO_FAST_TURN_IN_LOOP,
)
from robosim.tables.tree import Tree


def add_spins(pools: Pools, tree: Tree, masses: Masses, dt: float) -> None:
    """Set the dofs' `per_fast` and `per_too_fast`, and find the mechanisms that nothing ties to the world."""
    parents = set(tree.parents)
    for bodies, mechanism in zip(tree.mechanisms, pools.rows["Mechanism"], strict=True):
        cycles = pools.rows["Cycle"][mechanism["cycles"].indices]
        ends = [(cycle["first"], cycle["second"]) for cycle in cycles]
        for body in bodies:
            joint = tree.joints[body]
            is_even = body not in parents and not cycles and _is_balanced(masses, body, joint.nv > 1)
            fast, too_fast = FAST_TURN, math.inf if is_even else TOO_FAST_TURN
            if cycles:
                fast, too_fast = FAST_TURN_IN_LOOP, TOO_FAST_TURN_IN_LOOP
            elif mechanism["is_lone_body"]:
                fast, too_fast = (math.inf, math.inf) if is_even else (FAST_TURN_ALONE, TOO_FAST_TURN_ALONE)
            elif joint.nv == 6 or (joint.nv == 1 and np.ptp(limits_of(tree.robot.shape, joint.index)) < 3 * math.tau):
                fast = FAST_SWING
            guarded = math.inf if is_even or mechanism["is_lone_body"] else min(fast, ENERGY_GUARD_TURN)
            for dof in tree.dofs_of(body)[tree.robot.shape.dof_info[joint.index].translations :]:
                pools.rows["Dof"][dof].update(per_fast=dt / fast, per_too_fast=dt / too_fast, per_guarded=dt / guarded)
        roots = [tree.type_of(tree.joints[body]) for body in bodies if tree.parents[body] == BLANK]
        is_ball = mechanism["is_lone_body"] and _is_balanced(masses, bodies[0], True)
        is_tied = mechanism.get("has_cables") or any(end not in bodies for pair in ends for end in pair)
        mechanism["has_free_root"] = roots == [JointType.FREE]
        mechanism["is_free_floating"] = mechanism["has_free_root"] and not is_ball and not is_tied


def _is_balanced(masses: Masses, body: int, about_every_axis: bool) -> bool:
    """Say whether turning a body, about z or any axis, changes nothing about its mass."""
    (x, y, z), inertia, mass = masses.center[body], masses.inertia[body], masses.mass[body]
    even = np.diag([inertia[0, 0], inertia[0, 0], inertia[0, 0] if about_every_axis else inertia[2, 2]])
    offset = mass * math.hypot(x, y, z * about_every_axis) ** 2
    return bool(np.abs(inertia - even).max() + offset <= (1e-12 if about_every_axis else 1e-3) * inertia.trace())
