"""`robosim validate`."""

import os
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robosim.description.phrases import counted
from robosim_cli.options import Reading, pairs
from robosim_cli.reports import write_as_utf8
from robosim_cli.terminal import FOUND_PROBLEMS, UNUSABLE, UsageProblem, complain

if TYPE_CHECKING:
    from robosim.validation.examination import FurtherCheck
    from robosim.validation.jobs import Request
    from robosim.validation.survey import Survey


class Format(StrEnum):
    """The forms of the report."""

    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


def command(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Files, folders or bundled robots. Default: the working folder."),
    ] = None,
    form: Annotated[Format, typer.Option("--format", help="The form of the report.")] = Format.TEXT,
    strict: Annotated[bool | None, typer.Option("--strict/--no-strict", help="Fail on warnings too.")] = None,
    select: Annotated[
        list[str] | None, typer.Option(metavar="RULES", help="Report only these: codes, their beginnings, or names.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="RULES", help="Do not report these.")] = None,
    is_long: Annotated[bool, typer.Option("--long", help="Report each element by itself.")] = False,
    statistics: Annotated[bool, typer.Option("--statistics", help="Count the findings of each rule.")] = False,
    payload: Annotated[
        list[str] | None, typer.Option(metavar="LINK=KG", help="A mass at a link's origin. May be repeated.")
    ] = None,
    trajectory: Annotated[
        str | None, typer.Option(metavar="FILE", help="Check a motion (CSV, .npz or bag) against the limits.")
    ] = None,
    limits: Annotated[
        str | None, typer.Option(metavar="FILE", help="Compare MoveIt's joint_limits.yaml with the robot.")
    ] = None,
    srdf: Annotated[str | None, typer.Option(metavar="FILE", help="Compare an SRDF with the robot.")] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Fix in place what has one right repair.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show what --fix would change, and write nothing.")] = False,
    guess: Annotated[
        bool, typer.Option("--guess", help="With --fix or --diff: also make the repairs that may be wrong.")
    ] = False,
    baseline: Annotated[str | None, typer.Option(metavar="FILE", help="Hide the findings that this lists.")] = None,
    write_baseline: Annotated[
        str | None, typer.Option(metavar="FILE", help="List the present findings, for --baseline.")
    ] = None,
    collisions: Annotated[
        bool, typer.Option("--collisions", help="Look for collisions along the --trajectory.")
    ] = False,
    overlaps: Annotated[bool, typer.Option("--overlaps", help="Note the links that overlap at rest.")] = False,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Use this configuration file.")] = None,
    isolated: Annotated[bool, typer.Option("--isolated", help="Use no configuration file.")] = False,
    *,
    reading: Reading,
) -> None:
    """Find wrong limits, inertia and structure, each on its line.

    Exits with 1 if there are errors, and with 2 if an input cannot be used.

    \b
    Examples:
      robosim validate my_robot.urdf
      robosim validate my_robot.urdf --diff
      robosim validate src/ --strict --format github
      robosim validate arm --payload tool=2.5 --trajectory plan.csv
    """
    from robosim.validation.jobs import Request
    from robosim.validation.selection import codes_of
    from robosim.validation.settings import Settings, read_settings
    from robosim.validation.survey import survey

    paths = paths or ["."]
    if (trajectory or limits or srdf) and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise UsageProblem("--trajectory, --limits and --srdf are about one robot; name one file")
    if statistics and form is not Format.TEXT:
        raise UsageProblem(f"--statistics is a text report; it does not go with --format {form}")
    if guess and not (fix or diff):
        raise UsageProblem("--guess goes with --fix or --diff")
    if diff and (write_baseline or statistics or form is not Format.TEXT):
        raise UsageProblem("--diff prints only the changes; it does not go with a report or --write-baseline")
    asked_for = {"MOT": trajectory, "OVR": limits, "SRD": srdf, "GEO004": overlaps, "PHY003,CFG003": payload}
    keywords = reading.keywords()
    request = Request(
        settings=read_settings(config) if config else Settings() if isolated else None,
        select=codes_of(select) if select else None,
        implied=codes_of(rules for rules, option in asked_for.items() if option),
        ignore=codes_of(ignore or ()),
        strict=strict,
        args=keywords.pop("xacro_args"),
        payloads=_masses(pairs("--payload", payload)),
        limits=limits,
        srdf=srdf,
        baseline=baseline,
        shows_known=write_baseline is not None,
        **keywords,
    )
    if fix or diff:
        _fix(paths, request, guess, is_dry_run=diff)
    outcome = survey(paths, request, _further_checks(trajectory, overlaps, collisions))
    if write_baseline is not None and not outcome.has_unusable_input:
        from robosim.validation.baseline import write_baseline as write

        write(write_baseline, [finding for finding in outcome.findings if finding not in outcome.fatal])
        complain(f"{write_baseline} lists {counted(len(outcome.findings) - len(outcome.fatal), 'finding')}", "note")
        outcome.keep_only_fatal()
    if form is not Format.TEXT:
        write_as_utf8()
    outcome.is_long = is_long
    typer.echo(_report(outcome, form, statistics))
    raise typer.Exit(UNUSABLE if outcome.has_unusable_input else FOUND_PROBLEMS if outcome.has_failed else 0)


def _masses(payloads: dict[str, str]) -> dict[str, float]:
    masses = {}
    for link, text in payloads.items():
        try:
            masses[link] = float(text.removesuffix("kg"))
        except ValueError:
            raise UsageProblem(f"--payload takes a mass in kg, as in {link}=2.5, not {text!r}") from None
    return masses


def _fix(paths: list[str], request: "Request", may_guess: bool, is_dry_run: bool) -> None:
    from robosim.validation.fixing import fixes_for
    from robosim_cli.reports import changes

    fixes = fixes_for(paths, request, may_guess)
    if is_dry_run:
        write_as_utf8()
        typer.echo(changes.patch(fixes), nl=False)
    else:
        fixes.write()
    typer.echo(changes.account(fixes, is_dry_run), err=True)
    if is_dry_run:
        for finding in fixes.unusable:
            typer.echo(str(finding), err=True)
        raise typer.Exit(UNUSABLE if fixes.unusable else FOUND_PROBLEMS if fixes.findings else 0)


def _further_checks(trajectory: str | None, overlaps: bool, collisions: bool) -> "list[FurtherCheck]":
    if collisions and trajectory is None:
        raise UsageProblem("--collisions needs a --trajectory")
    if trajectory is None and not overlaps:
        return []
    from robosim.validation.motion import motion_findings, overlap_findings

    checks: list[FurtherCheck] = (
        [] if trajectory is None else [partial(motion_findings, trajectory=trajectory, collisions=collisions)]
    )
    return [*checks, lambda subject, _: overlap_findings(subject)] if overlaps else checks


def _report(outcome: "Survey", form: Format, statistics: bool) -> str:
    from robosim_cli.reports import machine, text

    writers: dict[Format, Callable[[Survey], str]] = {
        Format.TEXT: text.statistics_report if statistics else text.text_report,
        Format.JSON: machine.json_report,
        Format.SARIF: machine.sarif_report,
        Format.GITHUB: machine.github_report,
    }
    return writers[form](outcome)
