"""`robosim sweep`: run many starts or parameter values."""

import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import robosim
from robosim.diagnostics import printable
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
from robosim_cli.stepping.outputs import check_output
from robosim_cli.stepping.progress import progress_bar
from robosim_cli.stepping.start import Start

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
    """Simulate a robot from many starts or with many parameter values, and write one file of trajectories.

    \b
    Examples:
      robosim sweep cartpole --vary q.hinge=-0.5:0.5:100 --vary mass_scale=0.5,1,2 --out sweep.npz
      robosim sweep arm --random 1000 --vary q.elbow=-1:1 --vary damping=0:2 --out sweep.npz
    """
    from robosim.tables.settings import settings_for
    from robosim_cli.stepping.axes import sweep_of
    from robosim_cli.stepping.cluster import executor_at
    from robosim_cli.stepping.worlds import worlds_of

    check_output("--out", out, (".npz",))
    sweep, done = sweep_of(vary, random, seed), deque([0.0], maxlen=1)
    start = Start(keyframe, options.named_numbers("--set", set_), bool(ground and floating), hold)
    settings = options.simulation_options(dt, integrator, gravity, ground, disable, self_collision, constraint_model)
    with options.plain_messages():
        robot = start.equipped(open_robot(file, package, arg, floating, fill_inertia, soft_contacts, srdf, concave))
        if not overwrite:
            protect_inputs([out], robot, srdf)
        count = options.step_count(steps, duration, settings_for(robot, **settings).dt)
        (q, v, tau, ctrl), variation = worlds_of(robot, sweep, start), sweep.variation()
        began = time.perf_counter()
        with executor_at(scheduler) as executor, progress_bar(lambda: done[-1]):
            runs = robosim.rollout(
                robot, q, v, count, tau, ctrl, every, threads, executor,
                variation=variation, progress=done.append, **settings,
            )  # fmt: skip
        took = f"{sweep.worlds:,} worlds of {count:,} steps in {time.perf_counter() - began:.2f} s"
        replace(runs, parameters=sweep.values).save(out)
    print(printable(f"{took}; {len(runs):,} frames each are in {out}"))
