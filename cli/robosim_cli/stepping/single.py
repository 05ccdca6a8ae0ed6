"""One run, from its first step to its files and its summary."""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass

import typer

import robosim
from robosim_cli.stepping.outputs import Outputs
from robosim_cli.stepping.progress import progress_bar
from robosim_cli.stepping.summary import Summary
from robosim_cli.terminal import UsageProblem, complain

_INTERRUPTED = 130
_REALS_FOR_A_SUMMARY = 4_000_000


@dataclass(frozen=True, slots=True)
class Plan:
    steps: int
    every: int | None
    controller: Callable[["robosim.Simulation"], None] | None
    controller_name: str | None
    control_rate: float | None
    has_contacts: bool


def run_and_report(sim: "robosim.Simulation", plan: Plan, outputs: Outputs, as_json: bool) -> None:
    """Run, and hold back whatever cuts the run short until its frames have been written."""
    every = plan.every or (1 if outputs.runs or outputs.plots else _thinning(sim, plan.steps))
    summary, failure = _run(sim, plan, every, bool(outputs.runs))
    if isinstance(failure, Exception) and not summary.steps:
        raise failure
    outputs.write(sim, summary.trajectory, _final_state(sim, plan))
    if isinstance(failure, Exception):
        kept = f"; the run so far is in {' and '.join(map(str, outputs.paths))}" if outputs.paths else ""
        raise UsageProblem(f"{failure}{kept}")
    print(summary.as_json()) if as_json else summary.print_text(outputs.paths)
    if isinstance(failure, SystemExit):  # The controller's way to end a run.
        raise failure
    if failure:
        complain(f"interrupted at t = {sim.time:.6g} s", "note")
        raise typer.Exit(_INTERRUPTED)


def _final_state(sim: "robosim.Simulation", plan: Plan) -> "robosim.State":
    from robosim.sim.stored_options import StoredController, with_controller

    state, name = sim.save_state(), plan.controller_name
    return with_controller(state, StoredController(name, plan.control_rate)) if name else state


def _thinning(sim: "robosim.Simulation", steps: int) -> int:
    """Return how seldom to record when only the summary needs frames, so that memory stays bounded."""
    return 1 + steps * (sim.robot.nq + 2 * sim.robot.nv + 2) // _REALS_FOR_A_SUMMARY


def _run(sim: "robosim.Simulation", plan: Plan, every: int, is_kept: bool) -> tuple[Summary, BaseException | None]:
    record = ["torque", "energy"] + ["cycle_gap"] * bool(sim.robot.shape.cycles)
    record += ["sensordata"] * bool(sim.robot.sensors and is_kept)
    record += ["contacts"] * plan.has_contacts
    start_energy = sim.energy()  # This also compiles it before the clock starts.
    failure: BaseException | None = None
    first, duration = sim.time, plan.steps * sim.dt
    # What a controller prints must not mix with the result.
    with progress_bar(lambda: (sim.time - first) / (duration or 1.0)), redirect_stdout(sys.stderr):
        began = time.perf_counter()
        try:
            sim.run(duration, plan.controller, control_rate=plan.control_rate, every=every, record=record)
        except (KeyboardInterrupt, SystemExit, robosim.RobosimError, UsageProblem) as error:
            if sim.trajectory is None:
                raise
            failure = error
        wall_time = time.perf_counter() - began
    assert sim.trajectory is not None
    # The last frame lags a run that was cut short, and the clock lags one that a controller has reset.
    steps = round((max(sim.time, sim.trajectory.time[-1]) - first) / sim.dt) if failure else plan.steps
    return Summary(sim, sim.trajectory, steps, start_energy, wall_time), failure
