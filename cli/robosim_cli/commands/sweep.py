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
from robosim_cli.options import File, Loading
from robosim_cli.stepping import options
from robosim_cli.stepping.axes import VARIABLES, sweep_of
from robosim_cli.stepping.outputs import check_output
from robosim_cli.stepping.progress import progress_bar
from robosim_cli.stepping.start import Start

_VARY_HELP = f"WHAT is {VARIABLES}. VALUES is A,B,C or FROM:TO:COUNT. Repeated, it gives all combinations."


def command(
    file: File,
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="Where to write all the runs.")],
    vary: Annotated[list[str], typer.Option(metavar="WHAT=VALUES", help=_VARY_HELP)],
    random: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw N worlds instead, each value from A,B,C or FROM:TO.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of --random.")] = 0,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Record every Nth step.")] = 10,
    threads: Annotated[int | None, typer.Option(min=1, help="Default: all cores, or one for each Dask task.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    *,
    run: options.Run,
    physics: options.Physics,
    loading: Loading,
    overwrite: Overwrite = False,
) -> None:
    """Simulate a robot from many starts or with many parameter values, and write one file of trajectories.

    \b
    Examples:
      robosim sweep cartpole --vary q.hinge=-0.5:0.5:100 --vary mass_scale=0.5,1,2 --out sweep.npz
      robosim sweep arm --random 1000 --vary q.elbow=-1:1 --vary damping=0:2 --out sweep.npz
    """
    from robosim.tables.settings import settings_for
    from robosim_cli.stepping.cluster import executor_at
    from robosim_cli.stepping.worlds import worlds_of

    check_output("--out", out, (".npz",))
    sweep, done = sweep_of(vary, random, seed), deque([0.0], maxlen=1)
    start = Start(run.keyframe, run.positions(), bool(physics.ground and loading.floating), run.hold)
    settings = physics.options()
    with options.plain_messages():
        robot = start.equipped(loading.open(file))
        if not overwrite:
            protect_inputs([out], robot, loading.srdf)
        count = run.step_count(settings_for(robot, **settings).dt)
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
