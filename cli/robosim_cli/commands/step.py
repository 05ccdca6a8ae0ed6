"""`robosim step`: simulate a robot."""

import os
from pathlib import Path
from typing import Annotated

import typer

from robosim_cli.inputs import Overwrite, protect_inputs
from robosim_cli.options import File, Loading, flag
from robosim_cli.stepping import options
from robosim_cli.stepping.controllers import load_controller
from robosim_cli.stepping.outputs import Outputs
from robosim_cli.stepping.resuming import resumed_rate
from robosim_cli.stepping.single import Plan, run_and_report
from robosim_cli.stepping.start import Start
from robosim_cli.terminal import UsageProblem


def command(
    file: File,
    target: options.Target = None,
    ctrl: options.Controls = None,
    controller: options.Controller = None,
    control_rate: options.ControlRate = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Write the run: .csv, .npz, .html, .mp4 or .gif. May be repeated."),
    ] = None,
    plot: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Draw the run: .png, .svg or .pdf. May be repeated.")
    ] = None,
    every: Annotated[int | None, typer.Option(min=1, metavar="N", help="Record every Nth step. Default: all.")] = None,
    contacts: Annotated[bool, flag("--contacts", "Record contacts too, which replays then draw.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    save_state: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the final state.")] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from a saved state: bit for bit, with its options.")
    ] = None,
    *,
    run: options.Run,
    physics: options.Physics,
    loading: Loading,
    overwrite: Overwrite = False,
) -> None:
    """Simulate a robot, and sum up what happened. Ctrl-C stops early and keeps the run so far.

    \b
    Examples:
      robosim step arm
      robosim step arm --target elbow=1.0 --plot run.png --out run.html
      robosim step go2.urdf --floating --ground --hold --duration 3
    """
    if control_rate is not None and controller is None:
        raise UsageProblem("--control-rate needs a --controller")
    if contacts and not any(path.suffix.lower() in (".html", ".npz") for path in out or ()):
        raise UsageProblem("--contacts needs an --out that holds them: .html or .npz")
    outputs, positions = Outputs(out or (), plot or (), save_state), run.positions()
    targets, controls = options.named_number("--target", target), options.named_number("--ctrl", ctrl)
    start = Start(
        run.keyframe, positions, bool(physics.ground and loading.floating), run.hold, targets, controls, resume
    )
    settings = physics.options()
    robot = loading.open(file)
    if not overwrite:
        protect_inputs(outputs.paths, robot, loading.srdf, controller and controller.rpartition(":")[0])
        protect_inputs([*outputs.runs, *outputs.plots], robot, resume)  # --save-state may carry its state forward.
    with options.plain_messages():
        name = controller and os.path.basename(controller)  # A state may be sent to others.
        control_rate = resumed_rate(resume, name, control_rate) if resume else control_rate
        function = None if controller is None else load_controller(controller)
        sim = start.simulation(robot, settings)
        plan = Plan(run.step_count(sim.dt), every, function, name, control_rate, contacts)
        run_and_report(sim, plan, outputs, as_json)
