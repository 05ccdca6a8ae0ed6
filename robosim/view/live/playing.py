"""The mode in which the user poses the robot, and simulates it from there."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from robosim.description import JointType
from robosim.diagnostics import RobosimError, Severity
from robosim.model.cables import position_servos, resting_control
from robosim.model.core import mocaps_of
from robosim.model.kinematics import link_poses
from robosim.model.variants.drives import with_drives
from robosim.rendering.drawing import Drawing
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.view.dragging import PULL_PERIOD
from robosim.view.live.modes import Mode, Post
from robosim.view.live.panels import Panel, set_value
from robosim.view.live.scene import RobotScene
from robosim.view.live.sliders import Controls, Sliders, joint_targets
from robosim.view.posing import Knob, Poser, carried_over, knobs_of

if TYPE_CHECKING:
    from robosim.sim.simulation import Simulation

_NO_KEYFRAME = "—"


class Posing(Mode):
    """While it plays, the joints' sliders steer their servos. `before` is the mode of the file as it last was."""

    def __init__(
        self,
        panel: Panel,
        scene: RobotScene,
        drawing: Drawing,
        post: Post,
        ground: bool | None,
        constraint_model: str | None,
        before: "Posing | None",
    ) -> None:
        robot, gui = drawing.robot, panel.gui
        if ground is None:
            ground = (
                any(j.type is JointType.FREE for j in robot.joints)
                and drawing.parts.floor is None
                and not drawing.has_terrain
            )
        with panel.top:
            super().__init__(panel, scene, post)
            self._hold: Any = gui.add_checkbox(
                "Hold joints", bool(before and before._hold.value), hint="Drive the joints to their sliders."
            )
            self._ground = gui.add_checkbox("Ground", ground)
            self._usual_soft = (constraint_model or robot.constraint_model) == "soft"
            self._soft = gui.add_checkbox(
                "Soft constraints", self._usual_soft, hint="Let contacts, limits and loops give, as in MuJoCo."
            )
            if robot.keyframes:
                keys = gui.add_dropdown("Keyframe", (_NO_KEYFRAME, *robot.keyframes))
                keys.on_update(lambda _: post(partial(self._take_keyframe, keys.value)))
        self._usual_ground, self._was_held = ground, self._hold.value
        for checkbox in (self._hold, self._ground, self._soft):
            checkbox.on_update(lambda _: post(self._discard_simulation))
        self._drawing, self._robot, self._poser = drawing, robot, Poser(robot, drawing.start)
        self._sim: Simulation | None = None
        self._owed, self._wanted, self._ctrl = 0.0, dict[Knob, float](), dict[str, float]()
        self._sliders = Sliders(panel, knobs_of(robot, 2 * drawing.radius), partial(self._hear, post))
        self._controls = Controls(panel, robot, lambda name, value: post(partial(self._ctrl.update, {name: value})))
        self.reset()
        if before is not None:
            self._take_over(before)

    def reset(self) -> None:
        """Stop, and go back to the rest pose."""
        super().reset()
        self._ctrl.clear()
        self._mocap = np.array(mocaps_of(self._robot).rest)
        self._pose(self._drawing.start)

    def tick(self) -> None:
        """A mocap link can be dragged during a pause too."""
        if (pull := self._scene.pull) and not self.is_playing:
            poses = mocaps_of(self._robot).moved(link_poses(self._robot, self._q), self._mocap)
            pull.move_mocap(self._robot, poses, self._mocap)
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
        self._pose(carried_over(before._q, before._drawing, self._drawing))
        self._set_playing(before.is_playing)

    def _take_keyframe(self, name: str) -> None:
        if key := self._robot.keyframes.get(name):
            self._mocap = np.array(key.mocap)
            self._ctrl.clear()
            self._pose(np.array(key.q))
            if key.ctrl.any():
                self._ctrl.update(
                    zip((actuator.name for actuator in self._robot.actuators), key.ctrl.tolist(), strict=True)
                )
                self._controls.show(self._ctrl)

    def _pose(self, q: Array) -> None:
        self._sim, self._poser.q = None, q
        self._say("" if self._poser.close_loops() else "The loops cannot be closed.", Severity.WARNING)
        self._aim_servos(self._robot)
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
            before, reached = self._poser.q, self._poser.turn(knob, value)
            self._say("" if reached else f"The loops do not close with {knob.label} at {value:g}.", Severity.WARNING)
            changes = np.abs(self._poser.q - before) > 1e-6
            moved = {
                knob.joint.name,
                *(j.name for j in self._robot.joints if changes[j.q_index : j.q_index + j.nq].any()),
            }
            self._aim_servos(self._robot if self._sim is None else self._sim.robot, frozenset(moved))
            if not self.is_playing:
                self._show_pose()

    def _show_pose(self) -> None:
        self._scene.show(self._poser.q, (), self._mocap)
        self._sliders.show(self._poser.q)

    def _discard_simulation(self) -> None:
        self._poser.q, self._sim = self._q, None

    def _advance(self, seconds: float) -> None:
        try:
            sim = self._sim = self._sim or self._new_simulation()
            sim.ctrl, sim.mocap = [self._ctrl.get(actuator.name, 0.0) for actuator in sim.robot.actuators], self._mocap
            steps, self._owed = divmod(self._owed + seconds, sim.dt)
            pull = self._scene.pull
            stride = max(int(PULL_PERIOD / sim.dt if pull else steps), 1)
            for done in range(0, int(steps), stride):
                if pull:
                    pull.apply(sim)
                sim.step(min(stride, int(steps) - done))
        except (RobosimError, ValueError) as error:
            self._set_playing(False)
            self._say(str(error), Severity.ERROR)
            return
        self._mocap = sim.mocap.copy()
        self._scene.show(sim.q, sim.contacts(), sim.mocap)
        self._sliders.show(sim.q, joint_targets(sim.robot, sim.ctrl))
        self._say(f"{sim.time:.2f} s. Ctrl-drag pulls a link.")

    def _new_simulation(self) -> "Simulation":
        self._say("Starting. The first run on a machine compiles for some seconds.")
        from robosim.sim.simulation import Simulation

        robot, served = self._robot, set[str]().union(*position_servos(self._robot).values())
        held = [joint.name for joint in self._poser.inputs if joint.name not in served and not joint.is_passive]
        if self._hold.value and held:
            robot = Robot(with_drives(robot, "position", held, None, None, keeps_motors=True))
        for name in held if self._hold.value or self._was_held else ():
            self._ctrl.pop(name, None)  # A drive takes the name of its joint, which a motor may have had.
        self._was_held = self._hold.value
        self._aim_servos(robot)
        sim = Simulation(robot, ground=self._ground.value, constraint_model="soft" if self._soft.value else "rigid")
        sim.q = self._poser.q
        return sim
