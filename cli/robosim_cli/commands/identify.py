"""`robosim identify`: fit a robot's file to its recorded motion."""

import re
import sys
from collections import deque
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import robosim
from robosim.diagnostics import printable
from robosim_cli.inputs import Overwrite, protect_inputs
from robosim_cli.options import File, Loading, flag
from robosim_cli.stepping import options
from robosim_cli.stepping.outputs import write_each
from robosim_cli.stepping.progress import progress_bar
from robosim_cli.terminal import UsageProblem, complain, print_table

if TYPE_CHECKING:
    from robosim.identification import Fit, Parameter


_NOT_HELD = dict.fromkeys((".urdf", ".sdf"), ("armature", "transmission"))


class Drives(StrEnum):
    POSITION = "position"
    VELOCITY = "velocity"
    TORQUE = "torque"


def command(
    file: File,
    logs: Annotated[
        list[str],
        typer.Argument(metavar="LOG...", help="Positions, with any torques or commands: CSV, .npz, or a ROS bag."),
    ],
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the fitted robot: .xml, .urdf or .sdf.")
    ] = None,
    plot: Annotated[str | None, typer.Option(metavar="FILE", help="Draw the log against the predictions.")] = None,
    fit: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="Kinds or single parameters, as in inertia,elbow.friction,kp; or all."),
    ] = None,
    link: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Fit the inertia of this link only. May be repeated.")
    ] = None,
    drives: Annotated[
        Drives | None, typer.Option(help="What the logged commands are, if the file has no such actuators.")
    ] = None,
    effort_scale: Annotated[
        list[str] | None,
        typer.Option(metavar="[JOINT=]FACTOR", help="The N m or N for each logged unit or ampere. May be repeated."),
    ] = None,
    gravity_compensated: Annotated[
        bool, flag("--gravity-compensated", "The controller bears the weights, and the log leaves that out.")
    ] = False,
    horizon: Annotated[
        float | None, typer.Option(metavar="S", help="How long to simulate from each logged state. Default: 0.5 s.")
    ] = None,
    gravity: Annotated[
        tuple[float, float, float] | None, typer.Option(metavar="X Y Z", help="In m/s², for a robot on a wall.")
    ] = None,
    *,
    physics: options.Stepping,
    loading: Loading,
    overwrite: Overwrite = False,
) -> None:
    """Fit masses, joint losses, actuators and contacts to logs of a real robot.

    \b
    Examples:
      robosim identify arm.urdf torques.csv --out fitted.xml --plot fit.png
      robosim identify arm.urdf my_bag/ --fit inertia --link hand
      robosim identify arm.urdf commands.csv --drives position --out fitted.xml
      robosim identify cube.urdf toss_*.csv --floating --ground --out fitted.sdf
    """
    robot, done, suffix = loading.open(file), deque([0.0], maxlen=1), Path(out or "").suffix.lower()
    if not overwrite:
        protect_inputs(filter(None, (out, plot)), robot, loading.srdf, *logs)
    wanted = (
        None if fit is None else [word.strip() for word in re.split("," if "." in fit else "[, ]", fit) if word.strip()]
    )
    with options.plain_messages(), progress_bar(lambda: done[-1], "fitting"):
        found = robosim.identify(
            robot.with_drives(drives.value) if drives else robot,
            logs,
            wanted,
            link or None,
            without=_NOT_HELD.get(suffix, ()),
            effort_scale=_scale(effort_scale),
            gravity_compensated=gravity_compensated,
            horizon=horizon,
            progress=done.append,
            **physics.options() | {"gravity": gravity},
        )
    if suffix in _NOT_HELD and "all" in map(str.lower, wanted or ["all"]) and any(j.nv == 1 for j in robot.joints):
        problem = f"{'URDF' if suffix == '.urdf' else 'SDFormat'} cannot hold armature, so none is fitted"
        complain(f"{problem}; for geared joints, --out FILE.xml fits better", "warning")
    for warning in found.warnings:
        complain(warning, "warning")
    _print_tables(found)
    write_each([partial(write, found, path) for write, path in ((_write_robot, out), (_write_plot, plot)) if path])


def _scale(words: list[str] | None) -> float | dict[str, float] | None:
    if not words or all("=" in word for word in words):
        return options.named_number("--effort-scale", words) or None
    if len(words) > 1 or len(factors := options.numbers("--effort-scale", words[0])) > 1:
        raise UsageProblem("--effort-scale takes one factor with a decimal point, or JOINT=FACTOR for each joint")
    return factors[0]


def _write_robot(fit: "Fit", path: str) -> None:
    for finding in robosim.save(fit.robot, path):
        print(finding, file=sys.stderr)
    print(f"wrote {printable(path)}")


def _write_plot(fit: "Fit", path: str) -> None:
    from robosim.view.fit_plot import fit_figure
    from robosim.view.plot import write_figure

    write_figure(partial(fit_figure, fit), path)
    print(f"wrote {printable(path)}")


def _print_tables(fit: "Fit") -> None:
    values = [
        (name, f"{one.before:.5g}", f"{one.value:.5g}", f"± {one.uncertainty:.2g}", one.unit, _standing(one))
        for name, one in fit.parameters.items()
    ]
    print_table(("parameter", "file", "fitted", "uncertainty", "unit", ""), values)
    quantity = "effort" if fit.method == "efforts" else "replayed position"
    print(f"\nRMS error of the {quantity}, on the fifth of the log that was left out of the fit:")
    errors = [
        (name, f"{one.error_before:.3g}", f"{one.error_after:.3g}", one.unit) for name, one in fit.predictions.items()
    ]
    print_table(("joint", "before", "after", "unit"), errors)


def _standing(parameter: "Parameter") -> str:
    return "identified" if parameter.is_identified else "not shown; kept" if parameter.is_kept else "not shown alone"
