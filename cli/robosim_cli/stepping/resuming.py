"""Going on from a saved state, and saying how this run differs from the one that saved it."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import robosim
from robosim_cli.terminal import UsageProblem, complain

if TYPE_CHECKING:
    from robosim.tables.settings import Settings, SimulationOptions


def resumed(robot: robosim.Robot, options: "SimulationOptions", path: Path) -> "robosim.Simulation":
    """Return a simulation in the saved state, with the saved options for those that were not given."""
    from robosim.sim.snapshots import is_of_model
    from robosim.sim.stored_options import settings_of
    from robosim.tables.settings import options_of

    state = robosim.State.load(path)
    if state.robot == robot.name and len(state.ctrl) != len(robot.actuators):
        raise UsageProblem(f"{path} was saved with other drives; give --hold and --target as in the run that saved it")
    saved = settings_of(state)
    own: SimulationOptions = {"dt": state.dt} if saved is None else options_of(saved)
    own.update(options)
    sim = robosim.Simulation(robot, **own)
    sim.restore_state(state)
    now = sim.save_state()
    ours = settings_of(now)
    if saved is None or ours is None:
        hint = "seem to differ" if not is_of_model(state, sim._model) else "cannot be compared"
        complain(f"{path} is too old to name its options, and they {hint}; give them as in that run", "warning")
    elif differences := [pair for pair in zip(_flags(saved), _flags(ours), strict=True) if pair[0] != pair[1]]:
        before, after = (" and ".join(side) for side in zip(*differences, strict=True))
        complain(f"{path} was saved with {before}, but this run has {after}", "warning")
    elif not is_of_model(state, sim._model):
        causes = "its files, --arg, --fill-inertia, its drives or the version of robosim"
        complain(f"{path} was saved from another model of this robot; {causes} differ", "warning")
    return sim


def resumed_rate(path: Path, controller: str | None, rate: float | None) -> float | None:
    """Return the control rate to go on with. A controller is code, so one that a file names is asked for, never run."""
    from robosim.sim.stored_options import controller_of

    state = robosim.State.load(path)
    saved = controller_of(state)
    if saved is None:
        return rate
    if controller is None:
        raise UsageProblem(f"{path} was saved with --controller {saved.name}; give that, or another to take over")
    if controller != saved.name:
        complain(f"{path} was saved with --controller {saved.name}, but this run has {controller}", "warning")
        return rate
    calls = state.time * (saved.rate or 0.0)
    if abs(math.remainder(calls, 1.0) if math.isfinite(calls) else 0.0) > 1e-6:
        complain(f"{path} was saved between two calls of the controller, which is now called at once", "warning")
    return saved.rate if rate is None else rate


def _flags(settings: "Settings") -> list[str]:
    self_collision = {None: "the default self-collision", True: "--self-collision", False: "--no-self-collision"}
    return [
        f"--dt {settings.dt!r}",
        f"--integrator {'rk4' if settings.uses_rk4 else 'default'}",
        f"--gravity {','.join(repr(part + 0.0).removesuffix('.0') for part in settings.gravity)}",
        "--ground" if settings.ground else "no --ground",
        f"--constraint-model {'soft' if settings.is_soft else 'rigid'}",
        " ".join(f"--disable {feature}" for feature in sorted(settings.disabled)) or "no --disable",
        self_collision[settings.self_collision],
        f"--constraint-model {'soft' if settings.is_soft else 'rigid'}",
        "sleeping" if settings.sleeping else "no sleeping",
    ]
