"""`robosim step`: simulate a robot."""

import os
from pathlib import Path
from typing import Annotated

import typer

from robosim_cli.inputs import Overwrite, protect_inputs
from robosim_cli.options import (
    Concave,
    File,
    FillInertia,
    Floating,
    Packages,
    SoftContacts,
    SrdfFile,
    XacroArgs,
    open_robot,
)
from robosim_cli.stepping import options
from robosim_cli.stepping.controllers import load_controller
from robosim_cli.stepping.outputs import Outputs
from robosim_cli.stepping.resuming import resumed_rate
from robosim_cli.stepping.single import Plan, run_and_report
from robosim_cli.stepping.start import Start
from robosim_cli.terminal import UsageProblem


def command(
    file: File,
    steps: options.Steps = None,
    duration: options.Duration = None,
    dt: options.Dt = None,
    set_: options.Set = None,
    keyframe: options.Keyframe = None,
    hold: options.Hold = False,
    target: options.Target = None,
    ctrl: options.Controls = None,
    controller: Annotated[
        str | None, typer.Option(metavar="FILE.py:FUNCTION", help="Call function(sim) before each step.")
    ] = None,
    control_rate: Annotated[float | None, typer.Option(metavar="HZ", help="Call the controller this often.")] = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Write the run: .csv, .npz, .html, .mp4 or .gif. May be repeated."),
    ] = None,
    plot: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Draw the run: .png, .svg or .pdf. May be repeated.")
    ] = None,
    every: Annotated[int | None, typer.Option(min=1, metavar="N", help="Record every Nth step. Default: all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    save_state: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the final state.")] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from a saved state: bit for bit, with its options.")
    ] = None,
    ground: options.Ground = None,
    constraint_model: options.ConstraintModel = None,
    integrator: options.Method = None,
    gravity: options.Gravity = None,
    disable: options.Disable = None,
    self_collision: options.SelfCollision = None,
    package: Packages = None,
    arg: XacroArgs = None,
    floating: Floating = None,
    fill_inertia: FillInertia = False,
    soft_contacts: SoftContacts = False,
    concave: Concave = False,
    srdf: SrdfFile = None,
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
    outputs, positions = Outputs(out or (), plot or (), save_state), options.named_numbers("--set", set_)
    targets, controls = options.named_number("--target", target), options.named_number("--ctrl", ctrl)
    start = Start(keyframe, positions, bool(ground and floating), hold, targets, controls, resume)
    settings = options.simulation_options(dt, integrator, gravity, ground, disable, self_collision, constraint_model)
    robot = open_robot(file, package, arg, floating, fill_inertia, soft_contacts, srdf, concave)
    if not overwrite:
        protect_inputs(outputs.paths, robot, srdf, controller and controller.rpartition(":")[0])
        protect_inputs([*outputs.runs, *outputs.plots], robot, resume)  # --save-state may carry its state forward.
    with options.plain_messages():
        name = controller and os.path.basename(controller)  # A state may be sent to others.
        control_rate = resumed_rate(resume, name, control_rate) if resume else control_rate
        function = None if controller is None else load_controller(controller)
        sim = start.simulation(robot, settings)
        plan = Plan(options.step_count(steps, duration, sim.dt), every, function, name, control_rate)
        run_and_report(sim, plan, outputs, as_json)
