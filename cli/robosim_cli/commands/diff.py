"""`robosim diff`: compare two descriptions by meaning."""

import json
import math
from dataclasses import asdict
from typing import Annotated, Any

import typer

import robosim
from robosim.diagnostics import printable
from robosim.formats.input_limits import MAGNITUDE
from robosim_cli.options import Loading
from robosim_cli.terminal import FOUND_PROBLEMS, UsageProblem, print_table


def command(
    first: Annotated[str, typer.Argument(metavar="A", help="A file in any format, or a bundled robot's name.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another, in any format.")],
    tolerance: Annotated[float, typer.Option(help="Relative for numbers; in m and rad for poses.")] = 1e-6,
    select: Annotated[
        list[str] | None, typer.Option(metavar="QUANTITIES", help="Compare only these, such as limits,mass,shapes.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="QUANTITIES", help="Do not compare these.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    *,
    loading: Loading,
) -> None:
    """Compare two robots: joints, limits, masses, shapes, mimics, cycles, actuators and link poses.

    Exit status 0 if they are the same, 1 if they differ.

    \b
    Examples:
      robosim diff old.urdf new.urdf
      robosim diff arm.urdf arm.xml --tolerance 1e-4
      robosim diff arm.urdf arm.xml --select limits,mass
    """
    from robosim.validation.diff.records import shown

    if not 0 <= tolerance < MAGNITUDE:
        raise UsageProblem(f"--tolerance must be finite and not negative, and is {tolerance:g}")
    a, b = (loading.open(file) for file in (first, second))
    result = robosim.diff(a, b, tolerance, select=select or ["all"], ignore=ignore or [])
    if as_json:
        print(json.dumps({"version": 1, "is_same": result.is_same, **_strict(asdict(result))}, indent=2))
    else:
        if rows := [(f"{d.kind} {d.element}", d.quantity, shown(d.first), shown(d.second)) for d in result.differences]:
            print_table(("element", "what", first, second), rows)
            print()
        for what in result.not_compared:
            print(f"not compared: {what}")
        if result.farthest_link is not None:
            where = f" (at {printable(result.farthest_link)})" if result.distance > tolerance else ""
            print(f"largest difference in link poses: {result.distance:.3g} m{where}, {result.angle:.3g} rad")
        sameness = "the same in what was compared" if select or ignore else "the same robot"
        print(f"{len(rows)} difference{'s' * (len(rows) > 1)}" if rows else sameness)
    if not result.is_same:
        raise typer.Exit(FOUND_PROBLEMS)


def _strict(value: Any) -> Any:
    """JSON has no infinity and no NaN, so they become the strings "inf", "-inf" and "nan"."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_strict(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
