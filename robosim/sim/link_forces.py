"""The forces, torques and per-axis factors that users put on links."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from robosim.description import JointType
from robosim.kernels.records.mechanism import Load, Mechanism
from robosim.sim.stepper import Stepper
from robosim.spatial import Array
from robosim.tables.bodies import loaded_links
from robosim.tables.pools import BLANK

FORCE, TORQUE, LINEAR_FACTOR, ANGULAR_FACTOR = range(4)
_UNTOUCHED = np.repeat([[0.0], [0.0], [1.0], [1.0]], 3, axis=1)


@dataclass(slots=True, eq=False)
class LinkForces:
    """`by_link` holds four 3-vectors for each link that has been touched. The machine hears of them by `send`."""

    stepper: Stepper
    by_link: dict[int, Array] = field(default_factory=dict)
    is_pending: bool = False
    _acted: tuple[int, dict[int, Array]] = (-1, {})  # The forces of the step with this number.
    _rows: dict[int, int] = field(default_factory=dict)

    def of(self, link: int) -> Array:
        return self.by_link.get(link, _UNTOUCHED)

    def set(self, link: int, which: int | slice, vector: Array) -> None:
        self.by_link.setdefault(link, _UNTOUCHED.copy())[which] = vector
        self.is_pending = True

    @property
    def acted(self) -> dict[int, Array]:
        """The force and torque (2×3) on each link that had any in the last step."""
        return self._acted[1] if self._acted[0] == self.stepper.steps_taken else {}

    @contextmanager
    def as_they_acted(self) -> Iterator[None]:
        """Let each link that has no new force yet have its last, which a sensor still feels."""
        links = [link for link in self.acted if not self.of(link)[[FORCE, TORQUE]].any()]
        for link in links:
            self.set(link, slice(FORCE, TORQUE + 1), self.acted[link])
        try:
            yield
        finally:
            for link in links:
                self.set(link, slice(FORCE, TORQUE + 1), np.zeros(3))

    def clear_forces(self) -> None:
        acted = {link: vectors[[FORCE, TORQUE]] for link, vectors in self.by_link.items()}
        self._acted = self.stepper.steps_taken, {link: pair for link, pair in acted.items() if pair.any()}
        for vectors in self.by_link.values():
            vectors[[FORCE, TORQUE]] = 0.0
        self.send()
        self.by_link = {link: vectors for link, vectors in self.by_link.items() if (vectors != _UNTOUCHED).any()}
        self.is_pending = False

    def replace(self, by_link: dict[int, Array], acted: dict[int, Array]) -> None:
        self._acted = self.stepper.steps_taken, acted
        if by_link or self.by_link:
            self.by_link = {link: _UNTOUCHED.copy() for link in self.by_link} | by_link
            self.is_pending = True

    def lone_body(self, link: int) -> int | None:
        """Return the link's body if that is free and has nothing hanging on it."""
        tree = self.stepper.flat.tree
        body = tree.body_of_link[link]
        is_alone = body != BLANK and len(tree.mechanisms[tree.mechanism_of_body[body]]) == 1
        return body if is_alone and tree.joints[body].type is JointType.FREE else None

    def send(self) -> None:
        tree, machine = self.stepper.flat.tree, self.stepper.machine
        self._rows = self._rows or {link: row for row, link in enumerate(loaded_links(tree))}
        loads, mechanisms = machine.records(Load), machine.records(Mechanism)
        mechanisms["is_pushed"] = False
        for link in self.by_link.keys() & self._rows.keys():
            force, torque = self.by_link[link][[FORCE, TORQUE]]
            load, mechanism = loads[self._rows[link]], mechanisms[tree.mechanism_of_body[tree.body_of_link[link]]]
            mechanism["is_loaded"] = True
            mechanism["is_pushed"] |= force.any() or torque.any()
            load["force"], load["torque"] = force[:, None], torque[:, None]
        for body in sorted({body for link in self.by_link if (body := self.lone_body(link)) is not None}):
            self._send_factors(body)

    def _send_factors(self, body: int) -> None:
        """A lone body takes the product of its links' factors. Gravity is scaled by a force against it."""
        tree, machine = self.stepper.flat.tree, self.stepper.machine
        links = [link for link, owner in enumerate(tree.body_of_link) if owner == body]
        linear, angular = np.prod([self.of(link)[[LINEAR_FACTOR, ANGULAR_FACTOR]] for link in links], axis=0)
        mechanism = machine.records(Mechanism)[tree.mechanism_of_body[body]]
        mechanism["has_factors"] = (linear != 1).any() or (angular != 1).any()
        mechanism["linear_factor"], mechanism["angular_factor"] = np.sqrt(linear), np.sqrt(angular)
        for link in links:
            load, element = machine.records(Load)[self._rows[link]], tree.robot.links[link]
            weight = element.mass * (1 - element.gravity_compensation) * np.array(self.stepper.settings.gravity)
            load["force"] = (self.of(link)[FORCE] + (linear - 1) * weight)[:, None]
