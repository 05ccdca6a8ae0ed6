"""One robot for each feature of the stepper, with seeded starts that bring the feature into play."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

import robosim
from support.mechanisms import CROSSED, block, busy_linkage, four_bar, rig, toys
from support.trees import random_tree


class Scenario(NamedTuple):
    robot: robosim.Robot
    options: dict[str, Any]
    vigour: float = 1.0

    def starts(self, count):
        """Return q, v, tau and ctrl, with a row for each world. A row does not depend on the count."""
        robot, rows = self.robot, []
        for rng in map(np.random.default_rng, range(count)):
            shift, v, tau = rng.normal(size=(3, robot.nv)) * self.vigour
            q = robosim.Dynamics(robot).integrate(robot.rest_pose, shift, 0.01)
            rows.append((q, v, tau * (not self.options.get("sleeping")), rng.normal(size=len(robot.actuators))))
        return [np.array(column) for column in zip(*rows, strict=True)]

    def simulations(self, count):
        sims = [robosim.Simulation(self.robot, **self.options) for _ in range(count)]
        for sim, *start in zip(sims, *self.starts(count), strict=True):
            sim.q, sim.v, sim.tau, sim.ctrl = start
        return sims


def _tree(**options):
    return random_tree(0, ("free", "hinge"), **options).robot


def _hinges():
    return random_tree(1, ("hinge",), only="hinge").robot


def _hand():
    """Three fingers of other shapes, one of them soft, that close on an egg."""
    shapes, fingers = ("box", "cylinder", "ellipsoid"), ""
    for shape, angle in zip(shapes, (0, 120, 240), strict=True):
        geom = f'<geom type="{shape}" size="0.02 0.03 0.04" pos="0.075 0 0.05" mass="0.5" condim="4"/>'
        joint = '<joint type="slide" axis="1 0 0" range="-0.05 0.02" stiffness="80" springref="-0.2" damping="5"/>'
        fingers += f'<body name="{shape}" euler="0 0 {np.radians(angle)}">{joint}{geom}</body>'
    egg = '<body pos="0 0 0.042"><freejoint/><geom type="ellipsoid" size="0.04 0.035 0.04" mass="0.5"/></body>'
    return rig(fingers + egg).with_links("box", contact_stiffness=2e4, contact_damping=20)


def tolerance(name):
    """Worlds in lanes solve all their contacts together, and so differ from lone ones within the solver's tolerance."""
    return {"contact": 2e-4, "contact rk4": 5e-4, "walking": 1e-4, "grasping": 1e-2}.get(
        name, 1e-6 if "soft" in name else 1e-9
    )


_ROBOTS = {
    "smooth": lambda: _tree(passive='damping="0.1" stiffness="1"'),
    "limits": lambda: _hinges().with_joints(lower=-0.5, upper=0.5),
    "friction": lambda: _hinges().with_joints(friction=5),
    "drives": lambda: _hinges().with_joints(effort_limit=40, velocity_limit=2).with_drives(),
    "mimic": lambda: robosim.load("arm").with_drives(),
    "singular": lambda: four_bar(CROSSED),
    "delta": lambda: robosim.load("delta"),
    "everything": busy_linkage,
}
NAMES = (
    *_ROBOTS,
    "smooth rk4",
    "limits rk4",
    "everything rk4",
    "contact",
    "contact rk4",
    "walking",
    "grasping",
    "bouncing",
    "sleeping",
    "sleeping in a pile",
    *(f"soft {name}" for name in ("limits", "drives", "delta", "everything", "everything rk4", "walking", "grasping")),
    "soft sleeping in a pile",
)


@cache
def scenario(name):
    feature, *rest = name.split()
    options = {"integrator": "rk4"} if rest == ["rk4"] else {}
    if feature == "soft":
        rigid = scenario(" ".join(rest))
        return rigid._replace(options=rigid.options | {"constraint_model": "soft"})
    if name == "sleeping":
        return Scenario(
            rig(block("a", 'frictionloss="5"') + block("b", 'frictionloss="1"')), {"sleeping": True, "dt": 5e-3}
        )
    if name == "walking":
        return Scenario(robosim.load("quadruped"), {"ground": True, "dt": 5e-3})
    if name == "grasping":
        return Scenario(_hand(), {"ground": True, "dt": 5e-3}, 0.3)
    if name == "bouncing":
        return Scenario(toys().with_links(restitution=0.5), {"ground": True, "dt": 5e-3}, 0.05)
    if feature in ("contact", "sleeping"):
        return Scenario(toys(), options | {"ground": True, "sleeping": feature == "sleeping", "dt": 5e-3}, 0.05)
    return Scenario(_ROBOTS[feature](), options)
