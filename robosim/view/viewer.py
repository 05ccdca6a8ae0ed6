"""`Viewer`: a simulation shown live in the browser."""

import math
import time
import webbrowser
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Self

from robosim.rendering.drawing import Drawing

if TYPE_CHECKING:
    from robosim.sim.simulation import Simulation
    from robosim.trajectory.trajectory import Trajectory

_FRAME = 1 / 60
_MOST_LAG = 0.25


class Viewer:
    """Shows a `Simulation` on a page at `url`, until `close` or the end of a `with` block. Needs viser.

    `port` is the first one tried; 0 takes any. `speed` is simulated seconds a second; `math.inf` never waits.
    """

    def __init__(
        self,
        sim: "Simulation",
        *,
        speed: float = 1.0,
        host: str = "127.0.0.1",
        port: int = 8080,
        open_browser: bool = True,
    ) -> None:
        from robosim.view.live.panels import Panel, paragraph
        from robosim.view.live.scene import RobotScene
        from robosim.view.live.server import start_server, url_of
        from robosim.view.live.sliders import Sliders
        from robosim.view.posing import knobs_of

        if not speed > 0:
            raise ValueError(f"speed must be positive, not {speed!r}")
        drawing = Drawing(sim.robot, start=sim.q.copy(), to_reach=True)
        self._sim, self._speed, self._is_closed = sim, speed, False
        self._server = start_server(host, port)
        self.url = url_of(self._server)
        self._panel, self._paragraph = Panel(self._server.gui), paragraph
        self._panel.gui.set_panel_label(sim.robot.name)
        self._scene = RobotScene(self._server, drawing, {})
        self._scene.frame_robot()
        with self._panel.top:
            self._panel.gui.add_html("".join(map(paragraph, (drawing.summary, *drawing.notes))))
            self._panel.gui.add_button("Frame the robot", color="gray").on_click(lambda _: self._scene.frame_robot())
        with self._panel.show:
            self._scene.add_switches(lambda change: change())
        self._sliders = Sliders(self._panel, knobs_of(sim.robot, 2 * drawing.radius), None)
        self._drawn_at, self._origin, self._synced_at = -math.inf, -math.inf, sim.time
        self._draw()
        if open_browser:
            webbrowser.open(self.url)

    def wait_for_browser(self, timeout: float = math.inf) -> bool:
        """Wait until the page is open, for at most `timeout` s, and return whether it is."""
        deadline = time.monotonic() + timeout
        while not self._server.get_clients() and time.monotonic() < deadline:
            time.sleep(0.05)
        return bool(self._server.get_clients())

    def sync(self) -> None:
        """Wait until the clock has caught up with the simulation, and draw it. Cheap enough to call every step."""
        now, due = time.monotonic(), self._sim.time / self._speed
        ahead = self._origin + due - now
        # After a stall or a reset, do not rush to make up for it; nor wait for time that was set and not stepped.
        if ahead < -_MOST_LAG or (ahead > _MOST_LAG and abs(self._unstepped_time() - self._unstepped) > self._sim.dt):
            self._origin, self._drawn_at = now - due, -math.inf
        elif ahead > _FRAME / 2:
            time.sleep(ahead)
        if pull := self._scene.pull:
            pull.apply(self._sim, min(max(self._sim.time - self._synced_at, 0.0), _MOST_LAG))
        self._synced_at = self._sim.time
        if time.monotonic() - self._drawn_at >= _FRAME:
            self._draw()

    def run(
        self,
        duration: float,
        controller: "Callable[[Simulation], object] | None" = None,
        *,
        control_rate: float | None = None,
        every: int = 1,
        record: Iterable[str] = (),
    ) -> "Trajectory":
        """Do as `Simulation.run` does for `duration` s, at the viewer's speed and in view."""

        def shown(sim: "Simulation") -> None:
            if controller is not None:
                controller(sim)
            self.sync()

        trajectory = self._sim.run(duration, shown, control_rate=control_rate, every=every, record=record)
        self._draw()
        return trajectory

    def close(self) -> None:
        """Stop serving the page."""
        from robosim.view.live.server import stop_server

        if not self._is_closed:
            self._draw()
            self._server.flush()
            self._is_closed = True
            stop_server(self._server)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _unstepped_time(self) -> float:
        return float(self._sim.time - self._sim.statistics.steps * self._sim.dt)

    def _draw(self) -> None:
        if not self._is_closed:
            self._scene.show(self._sim.q, self._sim.contacts(), self._sim.mocap)
            self._sliders.show(self._sim.q)
            self._panel.notice.content = self._paragraph(f"{self._sim.time:.2f} s")
        self._drawn_at, self._unstepped = time.monotonic(), self._unstepped_time()
