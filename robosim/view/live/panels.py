"""The parts of the side panel. Users' text goes in as labels or as escaped HTML, never as Markdown, which runs code."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import viser

from robosim.diagnostics import Finding, Severity, Source
from robosim.robot import Robot
from robosim.validation.rules import RULES

_COLORS = {Severity.ERROR: "#c8372d", Severity.WARNING: "#9a5b00", Severity.NOTE: "#6b7280"}
_MOST_FINDINGS = 200


def paragraph(text: str, severity: Severity = Severity.NOTE) -> str:
    """Return the HTML of a line of text, or nothing for none."""
    return _block(escape(text), _COLORS[severity]) if text else ""


def set_value(control: Any, value: object) -> None:
    """Set a control. viser declares the property in a way that mypy takes as read-only."""
    control.value = value


def findings_html(findings: Sequence[Finding]) -> str:
    """Return the findings as a list, the worst first."""
    blocks = []
    for f in sorted(findings, key=lambda finding: list(Severity).index(finding.severity))[:_MOST_FINDINGS]:
        place = Source(f.file and f.file.replace("\\", "/").rpartition("/")[2], f.line)
        head = f'<b style="color:{_COLORS[f.severity]}">{f.severity} {escape(f.code)}</b> {escape(str(place))}'
        blocks.append(_block(f"{head}<br>{escape(f.message)}<br><i>{escape(f.hint)}</i>", "inherit"))
    if len(findings) > _MOST_FINDINGS:
        blocks.append(paragraph(f"and {len(findings) - _MOST_FINDINGS} more; robosim validate lists them all"))
    return "".join(blocks) or paragraph("Nothing found.")


def findings_count(findings: Sequence[Finding]) -> str:
    """Return the HTML of a line such as "1 error, 2 warnings", in the colour of the worst."""
    counts = {severity: count for severity in Severity if (count := sum(f.severity == severity for f in findings))}
    words = ", ".join(f"{count} {severity}{'s' * (count > 1)}" for severity, count in counts.items())
    return paragraph(f"{words}: see Findings", next(iter(counts))) if counts else ""


def _block(html: str, color: str) -> str:
    return f'<div style="padding:0 0.9em 0.6em;font-size:0.8em;overflow-wrap:anywhere;color:{color}">{html}</div>'


def finding_labels(robot: Robot, findings: Iterable[Finding]) -> list[tuple[int, str]]:
    """Return a short text for each link that an error or a warning concerns, be it through its joint or actuator."""
    link_of = {joint.name: joint.child or joint.parent for joint in robot.joints}
    link_of = {actuator.name: link_of.get(actuator.joint or "") for actuator in robot.actuators} | link_of
    link_of |= {name: name for name in robot.shape.link_names if name not in link_of}
    codes: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in findings:
        if finding.severity != Severity.NOTE and (link := link_of.get(finding.element or "")):
            codes[link][RULES[finding.code].name] = None
    return [(robot.link(link).index, f"{link}: {', '.join(found)}") for link, found in codes.items()]


class Panel:
    """The side panel: `top`, then the tabs `joints` and `show`. Controls go into the one whose `with` block is open."""

    def __init__(self, gui: viser.GuiApi) -> None:
        self.gui, self.notice = gui, gui.add_html("")
        head, self._tabs = gui.add_folder(None), gui.add_tab_group()
        self._holders = head, self._tabs.add_tab("Joints"), self._tabs.add_tab("Show")
        self._findings: viser.GuiHtmlHandle | None = None
        self._add_sections()

    def clear(self) -> None:
        """Remove the controls. The tabs stay, so that the open one stays open."""
        self.notice.content = ""
        for section in (self.top, self.joints, self.show):
            section.remove()
        self._add_sections()

    def list_findings(self, findings: Sequence[Finding]) -> None:
        """Put the findings in a tab of their own."""
        if self._findings is None:
            with self._tabs.add_tab("Findings"):
                self._findings = self.gui.add_html("")
        self._findings.content = findings_html(findings)

    def _add_sections(self) -> None:
        sections = []
        for holder in self._holders:
            with holder:
                sections.append(self.gui.add_folder(None))
        self.top, self.joints, self.show = sections
