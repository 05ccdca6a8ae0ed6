"""The page behind `robosim view`: a file's robot, reloaded whenever the file is saved."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import viser

from robosim.diagnostics import DescriptionError, Finding, RobosimError, Severity, mark_reported
from robosim.model.core import description_of
from robosim.rendering.drawing import Drawing
from robosim.rendering.recording import check_fit
from robosim.robot import Robot
from robosim.view.live.modes import Mode, Replaying
from robosim.view.live.panels import Panel, finding_labels, findings_count, findings_html, paragraph
from robosim.view.live.playing import Posing
from robosim.view.live.scene import RobotScene
from robosim.view.live.stage import needs_new_aim

if TYPE_CHECKING:
    from robosim.trajectory.trajectory import Trajectory

_FRAME, _WATCH_INTERVAL = 1 / 40, 0.3


class Inspector:
    """Shows `file` and its findings. The page's events are queued, so that one thread does all the work."""

    def __init__(
        self,
        server: viser.ViserServer,
        file: str,
        load: Callable[[str], Robot],
        validate: Callable[[str], list[Finding]],
        recording: "Trajectory | None" = None,
        ground: bool | None = None,
        constraint_model: str | None = None,
    ) -> None:
        self._server, self._file, self._load, self._validate = server, file, load, validate
        self._recording, self._ground, self._constraint_model = recording, ground, constraint_model
        self._events: queue.SimpleQueue[tuple[int, Callable[[], None]]] = queue.SimpleQueue()
        self._switches: dict[str, bool] = {}
        self._drawing: Drawing | None = None
        self._mode: Mode | None = None
        self._loads = 0
        self._panel = Panel(server.gui)
        self._stamps = _stamps([file])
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
                    is_supplied = self._is_loaded and self._drawing is not None and self._drawing.parts.is_supplied()
                    if is_supplied or _stamps(self._stamps) != self._stamps:
                        self._reload()

    def _reload(self) -> None:
        """Show the file as it is now. If it is broken, say why, and keep the last good robot on show."""
        self._stamps, self._is_loaded = _stamps(self._stamps), False
        try:
            robot = self._load(self._file)
            mark_reported(robot.warnings)  # The panel lists them.
            if self._recording is not None:
                check_fit(robot, self._recording)
        except DescriptionError as error:
            self._watch(finding.file for finding in error.findings if finding.file)
            self._panel.notice.content = paragraph("The file does not load.", Severity.ERROR) + findings_html(
                error.findings
            )
            self._panel.list_findings(error.findings)
        except RobosimError as error:
            self._panel.notice.content = paragraph(str(error), Severity.ERROR)
        else:
            self._show(robot)

    def _watch(self, files: Iterable[str]) -> None:
        self._stamps = _stamps(files) | self._stamps

    def _show(self, robot: Robot) -> None:
        panel, drawing = self._panel, Drawing(robot, self._recording, to_reach=True)
        findings = self._validate(self._file)
        self._watch((*description_of(robot).files, *drawing.parts.files))
        before, self._drawing, self._loads, self._is_loaded = self._drawing, drawing, self._loads + 1, True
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
            scene.add_switches(post, finding_labels(robot, findings))
        if self._recording is not None:
            self._mode = Replaying(panel, scene, drawing, post, self._recording)
            return
        posing = self._mode if isinstance(self._mode, Posing) else None
        self._mode = Posing(panel, scene, drawing, post, self._ground, self._constraint_model, posing)


def _stamps(files: Iterable[str]) -> dict[str, tuple[int, int] | None]:
    stamps: dict[str, tuple[int, int] | None] = {}
    for file in files:
        try:
            status = os.stat(file)
            stamps[file] = status.st_mtime_ns, status.st_size
        except OSError:
            stamps[file] = None
    return stamps
