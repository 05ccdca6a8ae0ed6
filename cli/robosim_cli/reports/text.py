"""Findings for people: an entry for each rule and file, with a line of source and a hint, then a summary."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import typer

from robosim.description.phrases import counted
from robosim.diagnostics import Finding, Severity, Source, printable
from robosim.validation.merging import mentions
from robosim.validation.rules import RULES
from robosim.validation.survey import Survey

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_WIDEST_SOURCE = 160
_MOST_SOURCE_LINES = 4


def text_report(survey: Survey) -> str:
    """Return the report, coloured; `typer.echo` strips the colours unless it writes to a terminal.

    The long form gives each finding an entry of its own.
    """
    entries: dict[object, list[Finding]] = defaultdict(list)
    for finding in survey.findings:
        entries[finding if survey.is_long else (finding.file, finding.code, finding.severity)].append(finding)
    lines_of = {file: text.split("\n") for file, text in survey.texts.items()}
    blocks = ["\n".join(_block(first, others, lines_of.get(first.file, []))) for first, *others in entries.values()]
    more = " `--long` shows each finding." if len(entries) < len(survey.findings) else ""
    return "\n\n".join([*blocks, summary(survey) + more])


def statistics_report(survey: Survey) -> str:
    """Return the number of findings for each rule, the commonest first."""
    counts = Counter((finding.code, finding.severity) for finding in survey.reported())
    rows = [f"{count:6}  {code}  {severity:7}  {RULES[code].name}" for (code, severity), count in counts.most_common()]
    return "\n".join([*rows, summary(survey)])


def summary(survey: Survey) -> str:
    """Return the closing line, such as "Checked 2 robots: 1 error, 3 warnings."."""
    counts = Counter(finding.severity for finding in survey.reported())
    found = ", ".join(counted(counts[severity], severity) for severity in Severity if counts[severity])
    skipped = f" and skipped {counted(survey.fragments, 'fragment')}" if survey.fragments else ""
    gravest = min(survey.findings, key=lambda finding: list(Severity).index(finding.severity), default=None)
    further = f" `robosim explain {gravest.code}` explains a rule." if gravest else ""
    variants = f" in {survey.variants} variants" if survey.variants > survey.robots else ""
    known = f" The baseline hides {survey.known}." if survey.known else ""
    known += f" {survey.fixed_since} of the baseline's can be dropped from it." if survey.fixed_since else ""
    repairable = f" `--fix` can repair {survey.repairable}." if survey.repairable else ""
    checked = f"Checked {counted(survey.robots, 'robot')}{variants}{skipped}: {found or 'no problems'}."
    return f"{checked}{known}{repairable}{further}"


def _block(finding: Finding, others: Sequence[Finding], lines: list[str]) -> Iterator[str]:
    place = printable(str(Source(finding.file, finding.line)))
    kind = typer.style(f"{finding.severity} {finding.code}", fg=_COLOURS[finding.severity], bold=True)
    yield f"{typer.style(place + ':', bold=True) + ' ' if place else ''}{kind}: {printable(finding.message)}"
    if finding.line:
        yield from _quoted(lines, finding.line)
    if finding.hint:
        yield typer.style("  hint = ", dim=True) + printable(finding.hint)
    if others:
        yield typer.style("  also = ", dim=True) + printable(mentions(others))


def _quoted(lines: list[str], first: int) -> Iterator[str]:
    """Yield a line of source and, if a tag opens in it and does not close, the rest of that tag."""
    for number, line in enumerate(lines[first - 1 : first - 1 + _MOST_SOURCE_LINES], start=first):
        source = ("" if number == first else "  ") + printable(line.strip().replace("\t", " "))
        shortened = source if len(source) <= _WIDEST_SOURCE else source[: _WIDEST_SOURCE - 4] + " ..."
        yield typer.style(f"{number:6} | ", dim=True) + shortened
        if ">" in line or not lines[first - 1].lstrip().startswith("<"):
            return
