"""The mode in which the user poses the robot, and simulates it from there."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from robosim.description import JointType
from robosim.diagnostics import RobosimError, Severity
from robosim.model.cables import position_servos, resting_control
from robosim.model.core import mocaps_of
from robosim.model.kinematics import link_poses
from robosim.rendering.drawing import Drawing
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.view.dragging import PULL_PERIOD
from robosim.view.live.modes import Mode, Post
from robosim.view.live.panels import Panel, set_value
from robosim.view.live.scene import RobotScene
from robosim.view.live.sliders import Controls, Sliders, joint_targets
from robosim.view.posing import Knob, Poser, carried_over, knobs_of
from robosim.view.setup import Setup, with_holds

if TYPE_CHECKING:
    from robosim.sim.simulation import Simulation

_NO_KEYFRAME = "—"
_LONGEST_FRAME = 0.1  # In s. A simulation that cannot keep up slows down.


class Posing(Mode):
    """While it plays, the joints' sliders steer their servos. `before` is the mode of the file as it last was."""

    def __init__(
        self,
        panel: Panel,
        scene: RobotScene,
        drawing: Drawing,
        post: Post,
        setup: Setup,
        before: "Posing | None",
    ) -> None:
        robot, gui, ground = drawing.robot, panel.gui, setup.options.get("ground")
        if ground is None:
            ground = (
                any(j.type is JointType.FREE for j in robot.joints)
                and drawing.parts.floor is None
                and not drawing.has_terrain
            )
        with panel.top:
            super().__init__(panel, scene, post)
            self._hold: Any = gui.add_checkbox(
                "Hold joints",
                before._hold.value if before else setup.is_held,
                hint="Drive the joints to their sliders.",
            )
            self._ground = gui.add_checkbox("Ground", ground)
            self._usual_soft = (setup.options.get("constraint_model") or robot.constraint_model) == "soft"
            self._soft = gui.add_checkbox(
                "Soft constraints", self._usual_soft, hint="Let contacts, limits and loops give, as in MuJoCo."
            )
            self._keys: Any = gui.add_dropdown(
                "Keyframe", (_NO_KEYFRAME, *robot.keyframes), visible=bool(robot.keyframes)
            )
        self._keys.on_update(
            lambda event: post(partial(self._take_keyframe, event.target.value)) if event.client else None
        )
        self._usual_ground, self._setup = ground, setup
        for checkbox in (self._hold, self._ground, self._soft):
            checkbox.on_update(lambda _: post(self._discard_simulation))
        self._drawing, self._robot, self._poser = drawing, robot, Poser(robot, drawing.start)
        self._sim: Simulation | None = None
        self._key: str | None = None  # The keyframe that is on show.
        self._owed, self._wanted, self._ctrl = 0.0, dict[Knob, float](), dict[str, float]()
        self._sliders = Sliders(panel, knobs_of(robot, 2 * drawing.radius), partial(self._hear, post))
        self._controls = Controls(panel, robot, lambda name, value: post(partial(self._ctrl.update, {name: value})))
        self.reset()
        if before is not None:
            self._take_over(before)

    def reset(self) -> None:
        """Stop, and go back to the start."""
        super().reset()
        setup = self._setup
        self._start_at(setup.keyframe, setup.controls, setup.pose)
        self._targets = dict(setup.targets)

    def tick(self) -> None:
        """A mocap link can be dragged during a pause too."""
        if (pull := self._scene.pull) and not self.is_playing:
            poses = mocaps_of(self._robot).moved(link_poses(self._robot, self._q), self._mocap)
            if pull.move_mocap(self._robot, poses, self._mocap):
                self._discard_simulation()
                self._name_pose(None)
            self._scene.show(self._q, (), self._mocap)
        super().tick()

    @property
    def _q(self) -> Array:
        return self._poser.q if self._sim is None else self._sim.q.copy()

    def _take_over(self, before: "Posing") -> None:
        """Whoever edits a file wants to see the same pose again."""
        if before._ground.value != before._usual_ground:
            set_value(self._ground, before._ground.value)
        if before._soft.value != before._usual_soft:
            set_value(self._soft, before._soft.value)
        set_value(self._speed, before._speed.value)
        old, new = (mocaps_of(mode._robot) for mode in (before, self))
        moved = {
            before._robot.links[k].name: row
            for k, row, rest in zip(old.links, before._mocap, old.rest, strict=True)
            if (row != rest).any()
        }
        for row, link in zip(self._mocap, new.links, strict=True):
            row[:] = moved.get(self._robot.links[link].name, row)
        self._ctrl.update(before._ctrl)
        self._targets, q = before._targets, carried_over(before._q, before._drawing, self._drawing)
        key = self._robot.keyframes.get(before._key or "")
        self._name_pose(key.name if key and np.allclose(q, key.q) else None)
        self._pose(q)
        self._set_playing(before.is_playing)

    def _take_keyframe(self, name: str) -> None:
        if name in self._robot.keyframes:
            self._start_at(name, {}, None)

    def _start_at(
        self, keyframe: str | None, controls: Mapping[str, float], pose: Callable[[Robot, Array], Array] | None
    ) -> None:
        robot, key = self._robot, self._robot.keyframes.get(keyframe or "")
        self._mocap, self._targets = np.array(key.mocap if key else mocaps_of(robot).rest), dict[str, float]()
        self._ctrl.clear()
        if key and key.ctrl.any():
            self._ctrl.update(zip((actuator.name for actuator in robot.actuators), key.ctrl.tolist(), strict=True))
        self._ctrl.update(controls)
        q = np.array(key.q if key else self._drawing.start)
        self._name_pose(key.name if key and not pose else None)
        self._pose(pose(robot, q) if pose else q)

    def _name_pose(self, keyframe: str | None) -> None:
        self._key = keyframe
        set_value(self._keys, keyframe or _NO_KEYFRAME)

    def _pose(self, q: Array) -> None:
        self._sim, self._poser.q = None, q
        self._say("" if self._poser.close_loops() else "The loops cannot be closed.", Severity.WARNING)
        self._aim_servos(self._robot)
        self._scene.show_ground(self._ground.value)
        self._show_pose()

    def _aim_servos(self, robot: Robot, joints: frozenset[str] = frozenset()) -> None:
        """Aim those that have no control yet, and those that move these joints, at the poser's pose."""
        for servo, moved in position_servos(robot).items():
            if servo.name not in self._ctrl or moved & joints:
                self._ctrl[servo.name] = float(resting_control(robot, self._poser.q, servo))
        self._controls.show(self._ctrl)

    def _hear(self, post: Post, knob: Knob, value: float) -> None:
        self._wanted[knob] = value  # A drag sends more moves than a linkage can solve; only the last one counts.
        post(self._turn)

    def _turn(self) -> None:
        while self._wanted:
            knob, value = self._wanted.popitem()
            if not self.is_playing:
                self._discard_simulation()
            self._name_pose(None)
            self._targets = {}
            self._steer(self._robot if self._sim is None else self._sim.robot, knob, value)
            if not self.is_playing:
                self._show_pose()

    def _steer(self, robot: Robot, knob: Knob, value: float) -> None:
        """Turn the poser's knob, and aim the servos of the joints that this moves."""
        before, reached = self._poser.q, self._poser.turn(knob, value)
        self._say("" if reached else f"The loops do not close with {knob.label} at {value:g}.", Severity.WARNING)
        changes = np.abs(self._poser.q - before) > 1e-6
        moved = (joint.name for joint in self._robot.joints if changes[joint.q_index : joint.q_index + joint.nq].any())
        self._aim_servos(robot, frozenset({knob.joint.name, *moved}))

    def _show_pose(self) -> None:
        self._scene.show(self._poser.q, (), self._mocap)
        self._sliders.show(self._poser.q)

    def _discard_simulation(self) -> None:
        self._poser.q, self._sim = self._q, None
        self._scene.show_ground(self._ground.value)

    def _advance(self, seconds: float) -> None:
        try:
            sim = self._sim = self._sim or self._new_simulation()
            sim.ctrl, sim.mocap = [self._ctrl.get(actuator.name, 0.0) for actuator in sim.robot.actuators], self._mocap
            steps, self._owed = divmod(self._owed + min(seconds, _LONGEST_FRAME * self.speed), sim.dt)
            self._step(sim, int(steps))
        except (RobosimError, ValueError) as error:
            self._set_playing(False)
            self._say(str(error), Severity.ERROR)
            return
        self._mocap = sim.mocap.copy()
        self._name_pose(None)
        if self._setup.controller:
            self._ctrl.update(zip((actuator.name for actuator in sim.robot.actuators), sim.ctrl.tolist(), strict=True))
            self._controls.show(self._ctrl)
        self._scene.show(sim.q, sim.contacts(), sim.mocap)
        self._sliders.show(sim.q, joint_targets(sim.robot, sim.ctrl))
        self._say(f"{sim.time:.2f} s. Ctrl-drag pulls a link.")

    def _step(self, sim: "Simulation", steps: int) -> None:
        from robosim.sim.running import steps_a_period

        pull, controller = self._scene.pull, self._setup.controller
        period = steps_a_period(self._setup.control_rate, sim.dt)
        while steps:
            stride = min(steps, max(int(PULL_PERIOD / sim.dt), 1)) if pull else steps
            if controller:
                if not (phase := sim.statistics.steps % period):
                    controller(sim)
                stride = min(stride, period - phase)
            if pull:
                pull.apply(sim, stride * sim.dt)
            sim.step(stride)
            steps -= stride

    def _new_simulation(self) -> "Simulation":
        self._say("Starting. The first run on a machine compiles for some seconds.")
        from robosim.sim.simulation import Simulation

        robot = with_holds(self._robot, self._setup.targets) if self._hold.value else self._robot
        for name in self._ctrl.keys() - {actuator.name for actuator in self._robot.actuators}:
            del self._ctrl[name]  # The holds are aimed anew.
        options = self._setup.options.copy()
        options["ground"], options["constraint_model"] = self._ground.value, "soft" if self._soft.value else "rigid"
        sim = Simulation(robot, **options)
        sim.reset(self._key)
        sim.q = self._poser.q
        self._aim_servos(robot)
        for knob in knobs_of(self._robot, 1.0):
            if knob.joint.name in self._targets:
                self._steer(robot, knob, self._targets.pop(knob.joint.name))
        return sim
