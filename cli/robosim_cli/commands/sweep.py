"""`robosim sweep`: run many starts or parameter values."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

import robosim
from robosim.diagnostics import printable
from robosim.spatial import Array
from robosim_cli.options import File, FillInertia, Floating, Packages, XacroArgs, open_robot
from robosim_cli.stepping import options, start
from robosim_cli.stepping.progress import progress_bar
from robosim_cli.terminal import UsageProblem

if TYPE_CHECKING:
    from robosim_cli.stepping.axes import Sweep

_VARY_HELP = f"WHAT is {options.VARIABLES}. VALUES is A,B,C or FROM:TO:COUNT. Repeated, it gives all combinations."


def command(
    file: File,
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="Where to write all the runs.")],
    vary: Annotated[list[str], typer.Option(metavar="WHAT=VALUES", help=_VARY_HELP)],
    random: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw N worlds instead, each value from A,B,C or FROM:TO.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of --random.")] = 0,
    steps: options.Steps = None,
    duration: options.Duration = None,
    dt: options.Dt = None,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Record every Nth step.")] = 10,
    threads: Annotated[int | None, typer.Option(min=1, help="Default: all cores, or one for each Dask task.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    set_: options.Set = None,
    keyframe: options.Keyframe = None,
    hold: options.Hold = False,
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
    """Simulate a robot from many starts or with many parameter values, and write one file of trajectories.

    \b
    Examples:
      robosim sweep cartpole --vary q.hinge=-0.5:0.5:100 --vary mass_scale=0.5,1,2 --out sweep.npz
      robosim sweep arm --random 1000 --vary q.elbow=-1:1 --vary damping=0:2 --out sweep.npz
    """
    from robosim.sim.placement import above_ground
    from robosim.tables.settings import settings_for
    from robosim_cli.stepping.axes import sweep_of

    options.check_output("--out", out, (".npz",))
    sweep, values = sweep_of(vary, random, seed), options.named_numbers("--set", set_)
    robot = open_robot(file, package, arg, floating, fill_inertia)
    done = deque([0.0], maxlen=1)
    with options.plain_messages():
        robot = start.with_servos(robot, {}) if hold else robot
        settings = options.simulation_options(dt, integrator, gravity, ground, disable, self_collision)
        count = options.step_count(steps, duration, settings_for(robot, **settings).dt)
        q = _poses(robot, sweep, start.start_pose(robot, keyframe, values), values)
        if start.should_be_set_down(robot, values, ground, floating):
            q = np.array([above_ground(robot, pose, 1e-3) for pose in q])
        v, tau, ctrl = _inputs(robot, sweep, keyframe, q if hold else None)
        began = time.perf_counter()
        with _cluster(scheduler) as executor, progress_bar(lambda: done[-1]):
            runs = robosim.rollout(
                robot, q, v, count, tau, ctrl, every, threads, executor,
                variation=sweep.variation(), progress=done.append, **settings,
            )  # fmt: skip
        seconds = time.perf_counter() - began
        replace(runs, parameters=sweep.values).save(out)
    print(
        printable(
            f"{sweep.worlds:,} worlds of {count:,} steps in {seconds:.2f} s; {len(runs):,} frames each are in {out}"
        )
    )


def _one_axis(robot: robosim.Robot, names: Mapping[str, object]) -> list[robosim.Joint]:
    joints = list(map(robot.joint, names))
    if others := [joint for joint in joints if joint.nv != 1]:
        raise UsageProblem(
            f"--vary takes revolute and prismatic joints, but {others[0].name!r} is {others[0].type.value}"
        )
    return joints


def _poses(robot: robosim.Robot, sweep: "Sweep", q: Array, kept: Mapping[str, list[float]]) -> Array:
    varied = sweep.named("q")
    poses = sweep.columns("q", q, {joint.name: joint.q_index for joint in _one_axis(robot, varied)})
    if varied and (robot.shape.cycles or robot.couplings):
        distinct, which = np.unique(poses, axis=0, return_inverse=True)
        fixed = [robot.joint(name) for name in {**kept, **varied}]
        shut = [
            robosim.assemble(robot, {j.name: pose[j.q_index : j.q_index + j.nq] for j in fixed}, q) for pose in distinct
        ]
        return np.array(shut)[which.ravel()]
    return poses


def _inputs(
    robot: robosim.Robot, sweep: "Sweep", keyframe: str | None, held: Array | None
) -> tuple[Array, Array, Array]:
    key = None if keyframe is None else robot.keyframes[keyframe]
    dofs = {joint.name: joint.v_index for joint in _one_axis(robot, sweep.named("v") | sweep.named("tau"))}
    ctrl = np.tile(key.ctrl if key else np.zeros(len(robot.actuators)), (sweep.worlds, 1))
    ctrl = ctrl if held is None else start.holding_controls(robot, held, ctrl)
    return (
        sweep.columns("v", key.v if key else np.zeros(robot.nv), dofs),
        sweep.columns("tau", np.zeros(robot.nv), dofs),
        sweep.columns("ctrl", ctrl, {name: robot.actuator(name).index for name in sweep.named("ctrl")}),
    )


@contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise UsageProblem("--scheduler needs Dask: pip install 'robosim[dask]'") from None
    with Client(address, timeout=10) as client:  # type: ignore[no-untyped-call]
        yield client.get_executor(pure=False)
