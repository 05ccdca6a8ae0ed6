"""What moves the robot on the page: its sliders and simulation, or a recording."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from robosim.description import JointType
from robosim.diagnostics import RobosimError, Severity
from robosim.pictures.drawing import Drawing
from robosim.spatial import Array
from robosim.view.live.panels import Panel, Sliders, paragraph, set_value
from robosim.view.live.scene import RobotScene
from robosim.view.posing import Knob, Poser, knobs_of

if TYPE_CHECKING:
    from robosim.sim.simulation import Simulation
    from robosim.trajectory.trajectory import Trajectory

Post = Callable[[Callable[[], None]], None]

_LONGEST_FRAME = 0.1


class Mode:
    """Play, pause and reset, with a status line."""

    def __init__(self, panel: Panel, scene: RobotScene, post: Post) -> None:
        gui, self.is_playing = panel.gui, False
        self._scene, self._drawn_at = scene, 0.0
        self._play = gui.add_button("Play")
        self._play.on_click(lambda _: post(lambda: self._set_playing(not self.is_playing)))
        gui.add_button("Reset", color="gray").on_click(lambda _: post(self.reset))
        self._speed = gui.add_dropdown("Speed", ("0.02×", "0.1×", "0.25×", "1×", "4×"), initial_value="1×")
        self._status = gui.add_html("")

    def tick(self) -> None:
        """Move on by the time that has passed."""
        now = time.monotonic()
        elapsed, self._drawn_at = min(now - self._drawn_at, _LONGEST_FRAME), now
        if self.is_playing:
            self._advance(elapsed * float(self._speed.value.removesuffix("×")))

    def reset(self) -> None:
        """Stop, and go back to the start."""
        self._set_playing(False)

    def _advance(self, seconds: float) -> None:
        raise NotImplementedError

    def _set_playing(self, playing: bool) -> None:
        self.is_playing, self._drawn_at = playing, time.monotonic()
        self._play.label = "Pause" if playing else "Play"

    def _say(self, text: str, severity: Severity = Severity.NOTE) -> None:
        self._status.content = paragraph(text, severity)


class Replaying(Mode):
    """Scrubs through a recording."""

    def __init__(self, panel: Panel, scene: RobotScene, drawing: Drawing, post: Post, run: "Trajectory") -> None:
        self._run, self._clock = run, 0.0
        with panel.top:
            super().__init__(panel, scene, post)
            self._frame = panel.gui.add_slider("Frame", 0, max(len(run.time) - 1, 1), 1, 0, disabled=len(run.time) == 1)
        self._frame.on_update(lambda event: post(partial(self._scrub, event.target.value)) if event.client else None)
        self._sliders = Sliders(panel, knobs_of(drawing.robot, float(np.abs(run.q).max(initial=drawing.radius))), None)
        self.reset()

    def reset(self) -> None:
        """Stop at the first frame."""
        self._scrub(0)

    def _scrub(self, frame: int) -> None:
        super().reset()
        self._clock = float(self._run.time[frame])
        self._show(frame)

    def _advance(self, seconds: float) -> None:
        times = self._run.time
        self._clock = times[0] if self._clock >= times[-1] else min(self._clock + seconds, times[-1])
        self._show(int(np.searchsorted(times, self._clock, side="right")) - 1)
        self._set_playing(self._clock < times[-1])

    def _show(self, frame: int) -> None:
        set_value(self._frame, frame)
        self._scene.show(self._run.q[frame])
        self._sliders.show(self._run.q[frame])
        self._say(f"{self._run.time[frame]:.3f} of {self._run.time[-1]:.3f} s")


class Posing(Mode):
    """The sliders pose the robot, and Play simulates it from there. While it plays, they steer its servos."""

    def __init__(self, panel: Panel, scene: RobotScene, drawing: Drawing, post: Post, ground: bool | None) -> None:
        robot = drawing.robot
        floats = any(joint.type is JointType.FREE for joint in robot.joints)
        with panel.top:
            super().__init__(panel, scene, post)
            self._hold = panel.gui.add_checkbox("Hold joints", False, hint="Drive the joints to their sliders.")
            self._ground = panel.gui.add_checkbox(
                "Ground", floats and drawing.parts.floor is None if ground is None else ground
            )
        for checkbox in (self._hold, self._ground):
            checkbox.on_update(lambda _: post(self._discard_simulation))
        self._drawing, self._poser = drawing, Poser(robot, drawing.start)
        self._sim: Simulation | None = None
        self._owed, self._wanted = 0.0, dict[Knob, float]()
        self._sliders = Sliders(panel, knobs_of(robot, 2 * drawing.radius), partial(self._hear, post))
        self.reset()

    @property
    def q(self) -> Array:
        """The pose on show."""
        return self._poser.q if self._sim is None else self._sim.q.copy()

    def pose(self, q: Array) -> None:
        """Show this pose, with its loops shut."""
        self._sim, self._poser.q = None, q
        self._say("" if self._poser.close_loops() else "The loops cannot be closed.", Severity.WARNING)
        self._show_pose()

    def reset(self) -> None:
        """Stop, and go back to the rest pose."""
        super().reset()
        self.pose(self._drawing.start)

    def _hear(self, post: Post, knob: Knob, value: float) -> None:
        self._wanted[knob] = value  # A drag sends more moves than a linkage can solve; only the last one counts.
        post(self._turn)

    def _turn(self) -> None:
        while self._wanted:
            knob, value = self._wanted.popitem()
            if not self.is_playing:
                self._discard_simulation()
            reached = self._poser.turn(knob, value)
            self._say("" if reached else f"The loops do not close with {knob.label} at {value:g}.", Severity.WARNING)
            if not self.is_playing:
                self._show_pose()

    def _show_pose(self) -> None:
        self._scene.show(self._poser.q)
        self._sliders.show(self._poser.q)

    def _discard_simulation(self) -> None:
        self._poser.q, self._sim = self.q, None

    def _advance(self, seconds: float) -> None:
        try:
            sim = self._sim = self._sim or self._new_simulation()
            for actuator in sim.robot.actuators:
                if actuator.joint and actuator.bias[1] < 0 < actuator.gain[0]:
                    length = actuator.gear[0] * self._poser.q[sim.robot.joint(actuator.joint).q_index]
                    sim.ctrl[actuator.index] = -(actuator.bias[0] + actuator.bias[1] * length) / actuator.gain[0]
            steps, self._owed = divmod(self._owed + seconds, sim.dt)
            sim.step(int(steps))
        except (RobosimError, ValueError) as error:
            self._set_playing(False)
            self._say(str(error), Severity.ERROR)
            return
        self._scene.show(sim.q, sim.contacts())
        self._say(f"{sim.time:.2f} s")
        if not (self._hold.value or self._servos()):
            self._sliders.show(sim.q)

    def _servos(self) -> set[str | None]:
        return {actuator.joint for actuator in self._poser.robot.actuators if actuator.bias[1] < 0}

    def _new_simulation(self) -> "Simulation":
        self._say("Starting. The first run on a machine compiles for some seconds.")
        from robosim.sim.simulation import Simulation

        robot = self._poser.robot
        if self._hold.value:
            robot = robot.with_drives(joints=[j.name for j in self._poser.inputs if j.name not in self._servos()])
        sim = Simulation(robot, ground=self._ground.value)
        sim.q = self._poser.q
        return sim
