"""`Statistics`: how the solver has fared, and the warnings when it fared badly."""

from dataclasses import dataclass

import numpy as np

from robosim.collision.probe import link_name
from robosim.diagnostics import warn
from robosim.kernels.machine import Machine
from robosim.kernels.records.mechanism import Body, Dof
from robosim.kernels.records.scene import Geom
from robosim.kernels.stepping.driver import OPEN_ERROR
from robosim.spatial import Array
from robosim.tables.pools import BLANK
from robosim.tables.tree import Tree

_COUNTERS = ("counted_steps", "unconverged", "iterations", "pair_tests")
_MISSED = "the solver missed its tolerance"


@dataclass(frozen=True, slots=True)
class Statistics:
    """Counts since a simulation was made or last reset.

    Of the `steps`, so many were `unconverged`: they missed the solver's tolerance. `iterations` are the solver's,
    and `pair_tests` the times that two shapes were measured against each other.
    """

    steps: int
    unconverged: int
    iterations: int
    pair_tests: int


class Notices:
    """Says each kind of thing once."""

    def __init__(self, name: str) -> None:
        self._name, self._said = name, set[str]()

    def say(self, kind: str, message: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            warn(f"{self._name!r}: {message}", RuntimeWarning)

    def of_opening(self, error: float, where: str) -> None:
        if error > OPEN_ERROR:
            self.say("open", f"a cycle or coupling does not close {where}; robosim validate says which cannot")

    def of_overlap(self, what: str, depth: float) -> None:
        self.say("overlap", f"{what} overlap by {depth:.3g} m at the start; they are moved apart if they can be")

    def of_haste(self, haste: float, dt: float, where: str) -> None:
        advice = f"so energy may grow from nothing; dt={dt / (2 * haste):.1g} would follow it"
        self.say("haste", f"a step of {dt:g} s is too long for the motion {where}, {advice}")

    def of_worlds(self, outcomes: Array, dt: float) -> None:
        """Tell of a batch's `pieces.OUTCOMES`, which has a row for each world."""
        if outcomes.any():
            (error, misses, haste, depth), (widest, worst, fastest, deepest) = outcomes.max(0), outcomes.argmax(0)
            if depth:
                self.of_overlap(f"shapes of world {deepest}", depth)
            if haste:
                self.of_haste(haste, dt, f"in world {fastest}")
            self.of_opening(error, f"in world {widest}")
            if misses:
                self.say(
                    "miss", f"{_MISSED} in {misses:.0f} steps of world {worst}; a Simulation of it names the links"
                )


class Tally(Notices):
    """The counters and news of one world."""

    def __init__(self, machine: Machine, tree: Tree) -> None:
        super().__init__(tree.robot.name)
        self._machine, self._tree = machine, tree

    def statistics(self) -> Statistics:
        return Statistics(*(int(self._machine.world[name].item()) for name in _COUNTERS))

    def reset(self) -> None:
        for name in _COUNTERS:
            self._machine.world[name] = 0.0
        self._machine.world["haste"] = 0.0
        self._said.discard("miss")

    def tell_news(self, start_time: float, now: float) -> None:
        world, scene = self._machine.world, self._machine.scene
        error, depth = world["widest_error"].item(), scene["start_depth"].item()
        world["widest_error"], world["has_news"] = 0.0, False
        self.of_opening(error, f"at t = {now:.6g} s")
        if depth:
            geoms = self._machine.index_of(Geom, np.array([scene["start_first"], scene["start_second"]]))
            links = self._named(self._machine.records(Geom)["link"][geoms].tolist())
            self.of_overlap(links, depth)
        if haste := world["haste"].item():
            dof = self._machine.index_of(Dof, world["hasty_dof"])
            joint = self._tree.joints[int(np.searchsorted(self._tree.first_dofs[:-1], dof, side="right")) - 1]
            time = start_time + world["first_haste"].item() * world["dt"]
            self.of_haste(haste, world["dt"], f"of joint {joint.name!r} at t = {time:.6g} s")
        if world["unconverged"].item():
            bodies = self._machine.index_of(Body, np.array([world["first_culprit"], world["second_culprit"]]))
            joints = self._tree.joints
            links = self._named([joints[body].index if body < len(joints) else BLANK for body in bodies])
            time = start_time + world["first_miss"].item() * world["dt"]
            self.say("miss", f"{_MISSED} at t = {time:.6g} s, at {links}; sim.statistics counts such steps")

    def _named(self, links: list[int]) -> str:
        return " and ".join(repr(link_name(self._tree.robot, link)) for link in sorted(set(links)))
