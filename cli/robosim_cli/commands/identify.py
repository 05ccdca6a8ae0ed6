"""`robosim identify`: fit a robot's file to its recorded motion."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import robosim
from robosim.description.phrases import effort_unit
from robosim.diagnostics import printable
from robosim_cli.inputs import Overwrite, protect_inputs
from robosim_cli.options import File, Loading
from robosim_cli.stepping.outputs import write_each
from robosim_cli.terminal import UsageProblem, complain, print_table

if TYPE_CHECKING:
    from robosim.identification import Fit, Parameter


def command(
    file: File,
    logs: Annotated[
        list[str], typer.Argument(metavar="LOG...", help="Positions and torques: CSV, .npz, or a ROS bag.")
    ],
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Write the fitted robot: .urdf, or .xml.")] = None,
    plot: Annotated[str | None, typer.Option(metavar="FILE", help="Draw measured against predicted torque.")] = None,
    fit: Annotated[
        str | None, typer.Option(metavar="KINDS", help="Some of inertia,damping,friction,armature. Default: all.")
    ] = None,
    link: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Fit the inertia of this link only. May be repeated.")
    ] = None,
    gravity: Annotated[
        tuple[float, float, float] | None, typer.Option(metavar="X Y Z", help="In m/s², for a robot on a wall.")
    ] = None,
    *,
    loading: Loading,
    overwrite: Overwrite = False,
) -> None:
    """Fit masses, inertias, damping, friction and armature to logs of positions and torques.

    \b
    Examples:
      robosim identify arm.urdf run.csv --out fitted.xml --plot fit.png
      robosim identify arm.urdf my_bag/ --fit inertia --link hand
    """
    robot = loading.open(file)
    if not overwrite:
        protect_inputs(filter(None, (out, plot)), robot, loading.srdf, *logs)
    kinds = ["inertia", "damping", "friction", "armature"] if fit is None else fit.lower().replace(",", " ").split()
    if fit is None and out and out.lower().endswith(".urdf"):
        kinds.remove("armature")
        complain(
            "URDF cannot hold armature, so none is fitted; for geared joints, --out FILE.xml fits better", "warning"
        )
    try:
        found = robosim.identify(robot, logs, kinds, link or None, gravity=gravity)
    except ValueError as error:
        raise UsageProblem(str(error)) from None
    for warning in found.warnings:
        complain(warning, "warning")
    _print_tables(found)
    write_each([partial(write, found, path) for write, path in ((_write_robot, out), (_write_plot, plot)) if path])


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
    print("\nRMS error of the effort, on the fifth of the log that was left out of the fit:")
    errors = [
        (name, f"{one.error_before:.3g}", f"{one.error_after:.3g}", effort_unit(fit.robot.joint(name)))
        for name, one in fit.predictions.items()
    ]
    print_table(("joint", "before", "after", "unit"), errors)


def _standing(parameter: "Parameter") -> str:
    return "identified" if parameter.is_identified else "not shown; kept" if parameter.is_kept else "not shown alone"
