"""What moves the robot on the page: the controls that all modes share, and a recording."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from robosim.diagnostics import Severity
from robosim.rendering.drawing import Drawing
from robosim.view.live.panels import Panel, paragraph, set_value
from robosim.view.live.scene import RobotScene
from robosim.view.live.sliders import Sliders
from robosim.view.posing import knobs_of

if TYPE_CHECKING:
    from robosim.trajectory.trajectory import Trajectory

Post = Callable[[Callable[[], None]], None]


class Mode:
    """Play, pause and reset, with a status line."""

    def __init__(self, panel: Panel, scene: RobotScene, post: Post) -> None:
        gui, self.is_playing = panel.gui, False
        self._scene, self._drawn_at = scene, 0.0
        self._play = gui.add_button("Play")
        self._play.on_click(lambda _: post(lambda: self._set_playing(not self.is_playing)))
        gui.add_button("Reset", color="gray").on_click(lambda _: post(self.reset))
        gui.add_button("Frame the robot", color="gray").on_click(lambda _: post(scene.frame_robot))
        self._speed = gui.add_dropdown("Speed", ("0.02×", "0.1×", "0.25×", "1×", "4×"), initial_value="1×")
        self._status = gui.add_html("")

    @property
    def speed(self) -> float:
        """Simulated seconds a second."""
        return float(self._speed.value.removesuffix("×"))

    def tick(self) -> None:
        """Move on by the time that has passed."""
        now = time.monotonic()
        elapsed, self._drawn_at = now - self._drawn_at, now
        if self.is_playing:
            self._advance(elapsed * self.speed)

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
        self._sliders = Sliders(panel, knobs_of(drawing.robot, 2 * drawing.radius), None)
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
        if self._clock >= times[-1]:
            self._set_playing(False)

    def _show(self, frame: int) -> None:
        set_value(self._frame, frame)
        run = self._run
        self._scene.show(
            run.q[frame], run.contacts[frame] if run.contacts else (), None if run.mocap is None else run.mocap[frame]
        )
        self._sliders.show(self._run.q[frame])
        self._say(f"{self._run.time[frame]:.3f} of {self._run.time[-1]:.3f} s")
