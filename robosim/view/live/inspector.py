"""The page behind `robosim view`: a file's robot, reloaded whenever the file is saved."""

import queue
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import viser

from robosim.diagnostics import DescriptionError, Finding, RobosimError, Severity, mark_reported
from robosim.formats.listings import stamps_of
from robosim.formats.sought import files_sought, note_sought
from robosim.model.core import description_of
from robosim.rendering.drawing import Drawing
from robosim.rendering.recording import check_fit
from robosim.robot import Robot
from robosim.view.live.modes import Mode, Replaying
from robosim.view.live.panels import Panel, finding_labels, findings_count, findings_html, paragraph
from robosim.view.live.playing import Posing
from robosim.view.live.scene import RobotScene
from robosim.view.live.stage import needs_new_aim
from robosim.view.setup import Setup

if TYPE_CHECKING:
    from robosim.trajectory.trajectory import Trajectory

_FRAME, _WATCH_INTERVAL = 1 / 40, 0.3
_HULL_FILLS_CONCAVITY = "GEO006"


class Inspector:
    """Shows `file` and its findings. The page's events are queued, so that one thread does all the work."""

    def __init__(
        self,
        server: viser.ViserServer,
        file: str,
        load: Callable[[str], Robot],
        validate: Callable[[str], list[Finding]],
        recording: "Trajectory | None" = None,
        setup: Setup | None = None,
    ) -> None:
        self._server, self._file, self._load, self._validate = server, file, load, validate
        self._recording, self._setup = recording, setup or Setup()
        self._events: queue.SimpleQueue[tuple[int, Callable[[], None]]] = queue.SimpleQueue()
        self._switches: dict[str, bool] = {}
        self._drawing: Drawing | None = None
        self._mode: Mode | None = None
        self._loads = 0
        self._panel = Panel(server.gui)
        self._stamps = stamps_of([file])
        self._reload()

    def run(self, stop: threading.Event) -> None:
        """Serve the page until `stop` is set."""
        next_frame = next_look = 0.0
        while not stop.is_set():
            try:
                loads, event = self._events.get(timeout=max(next_frame - time.monotonic(), 0.0))
                if loads == self._loads:  # Else it came from a control that a reload has removed.
                    event()
            except queue.Empty:
                next_frame = time.monotonic() + _FRAME
                if self._mode is not None:
                    self._mode.tick()
                if next_frame > next_look:
                    next_look = next_frame + _WATCH_INTERVAL
                    self._watch()

    def _watch(self) -> None:
        if stamps_of(self._stamps) != self._stamps:
            self._reload()

    def _reload(self) -> None:
        """Show the file as it is now. If it is broken, say why, and keep the last good robot on show."""
        before = stamps_of(self._stamps)  # What is saved during the load counts as a change.
        with files_sought() as sought:
            self._try_to_show()
        self._stamps = stamps_of(sought) | before

    def _try_to_show(self) -> None:
        try:
            robot = self._load(self._file)
            mark_reported(robot.warnings)  # The panel lists them.
            if self._recording is not None:
                check_fit(robot, self._recording)
            self._show(robot)
        except DescriptionError as error:
            self._panel.notice.content = paragraph("The file does not load.", Severity.ERROR) + findings_html(
                error.findings
            )
            self._panel.list_findings(error.findings)
        except RobosimError as error:
            self._panel.notice.content = paragraph(str(error), Severity.ERROR)

    def _show(self, robot: Robot) -> None:
        panel, drawing = self._panel, Drawing(robot, self._recording, to_reach=True)
        findings = self._validate(self._file)
        note_sought(description_of(robot).files)
        before, self._drawing, self._loads = self._drawing, drawing, self._loads + 1
        loads = self._loads

        def post(event: Callable[[], None]) -> None:
            self._events.put((loads, event))

        panel.clear()
        panel.gui.set_panel_label(robot.name)
        panel.list_findings(findings)
        with panel.top:
            notes = "".join(paragraph(note, Severity.WARNING) for note in drawing.notes)
            panel.gui.add_html(paragraph(drawing.summary) + findings_count(findings) + notes)
        self._server.scene.reset()
        scene = RobotScene(self._server, drawing, self._switches)
        if before is None or needs_new_aim(before, drawing):
            scene.frame_robot()
        with panel.show:
            filled = {finding.element for finding in findings if finding.code == _HULL_FILLS_CONCAVITY}
            scene.add_switches(post, finding_labels(robot, findings), filled)
        if self._recording is not None:
            self._mode = Replaying(panel, scene, drawing, post, self._recording)
            return
        posing, self._mode = self._mode if isinstance(self._mode, Posing) else None, None  # Its controls are gone.
        self._mode = Posing(panel, scene, drawing, post, self._setup, posing)
