"""`robosim step`: simulate a robot."""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

import robosim
from robosim_cli.options import File, FillInertia, Floating, Packages, XacroArgs, open_robot
from robosim_cli.stepping import options, start
from robosim_cli.stepping.controllers import load_controller
from robosim_cli.stepping.progress import progress_bar
from robosim_cli.stepping.summary import Summary
from robosim_cli.terminal import UsageProblem, complain

_INTERRUPTED = 130
_REALS_FOR_A_SUMMARY = 4_000_000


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
        Path | None, typer.Option(metavar="FILE", help="Write the run: .csv, .npz or an .html replay.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the run: .png, .svg or .pdf.")] = None,
    every: Annotated[int | None, typer.Option(min=1, metavar="N", help="Record every Nth step. Default: all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    save_state: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the final state.")] = None,
    resume: Annotated[Path | None, typer.Option(metavar="FILE", help="Go on from a saved state, bit for bit.")] = None,
    ground: options.Ground = False,
    integrator: options.Method = options.Integrator.DEFAULT,
    gravity: options.Gravity = None,
    disable: options.Disable = None,
    self_collision: options.SelfCollision = None,
    package: Packages = None,
    arg: XacroArgs = None,
    floating: Floating = None,
    fill_inertia: FillInertia = False,
) -> None:
    """Simulate a robot, and sum up what happened. Ctrl-C stops early and keeps the run so far.

    \b
    Examples:
      robosim step arm
      robosim step arm --target elbow=1.0 --plot run.png --out run.html
      robosim step go2.urdf --floating --ground --hold --duration 3
    """
    options.check_output("--out", out, (".csv", ".npz", ".html"))
    options.check_output("--plot", plot, (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp"))
    options.check_output("--save-state", save_state)
    options.step_count(steps, duration, 1.0)
    values, targets = options.named_numbers("--set", set_), options.named_number("--target", target)
    if resume and (values or keyframe):
        raise UsageProblem("--resume says where to start; leave out --set and --keyframe")
    robot = open_robot(file, package, arg, floating, fill_inertia)
    with options.plain_messages():
        robot = start.with_servos(robot, targets) if hold or targets else robot
        start.warn_beyond_limits(robot, "--target", targets)
        function = None if controller is None else load_controller(controller)
        q, state = start.start_pose(robot, keyframe, values), robosim.State.load(resume) if resume else None
        settings = options.simulation_options(
            state.dt if state and dt is None else dt, integrator, gravity, ground, disable, self_collision
        )
        sim = robosim.Simulation(robot, **settings)
        if state:
            start.resume(sim, state)
        else:
            sim.reset(keyframe)
            sim.q = q
            if start.should_be_set_down(robot, values, ground, floating):
                sim.place_on_ground()
            if hold or targets:
                sim.ctrl = start.holding_controls(robot, sim.q, sim.ctrl)
        sim.ctrl = start.holding_controls(robot, sim.q, sim.ctrl, only=targets)
        sim.set_ctrl(options.named_number("--ctrl", ctrl))
        count = options.step_count(steps, duration, sim.dt)
        thinned = 1 if out or plot else 1 + count * (robot.nq + 2 * robot.nv + 2) // _REALS_FOR_A_SUMMARY
        summary, failure = _run(sim, count, function, control_rate, every or thinned)
        _write(summary, out, plot, save_state)
    if isinstance(failure, Exception):
        raise failure
    summary.print_json() if as_json else summary.print_text()
    if failure:
        complain(f"interrupted at t = {sim.time:.6g} s", "note")
        raise typer.Exit(_INTERRUPTED)


def _run(
    sim: "robosim.Simulation",
    steps: int,
    controller: Callable[["robosim.Simulation"], None] | None,
    control_rate: float | None,
    every: int,
) -> tuple[Summary, BaseException | None]:
    """Run, and hold back whatever cuts the run short until its frames have been written."""
    record = ["torque", "energy"] + ["cycle_gap"] * bool(sim.robot.shape.cycles)
    sim.energy()  # Compile it before the clock starts.
    failure: BaseException | None = None
    first, duration = sim.time, steps * sim.dt
    # What a controller prints must not mix with the result.
    with progress_bar(lambda: (sim.time - first) / (duration or 1.0)), redirect_stdout(sys.stderr):
        began = time.perf_counter()
        try:
            sim.run(duration, controller, control_rate=control_rate, every=every, record=record)
        except (KeyboardInterrupt, robosim.RobosimError, UsageProblem) as error:
            failure = error
        wall_time = time.perf_counter() - began
    if sim.trajectory is None:
        raise failure or KeyboardInterrupt
    return Summary(sim, sim.trajectory, wall_time), failure


def _write(summary: Summary, out: Path | None, plot: Path | None, save_state: Path | None) -> None:
    robot, trajectory = summary.sim.robot, summary.trajectory
    if save_state:
        summary.sim.save_state().save(save_state)
    if out and out.suffix.lower() == ".html":
        from robosim.view.replay import write_replay

        write_replay(robot, trajectory, out)
    elif out:
        trajectory.save(out)
    if plot:
        from robosim.view.plot import write_plot

        write_plot(robot, trajectory, plot)
