"""The fit by simulation: multiple shooting, with the logged commands or efforts as its inputs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from robosim.description import Joint, JointType
from robosim.description.phrases import listed, position_unit
from robosim.diagnostics import Source
from robosim.dynamics.dynamics import Dynamics
from robosim.formats.text_files import InputError
from robosim.identification import search
from robosim.identification.choice import chosen, with_own_friction
from robosim.identification.cleaning import place_of
from robosim.identification.linkage import Linkage
from robosim.identification.plausibility import check_is_passive
from robosim.identification.replay import Replay
from robosim.identification.results import Fit, Prediction
from robosim.identification.scalars import Scalars, robot_with
from robosim.identification.segments import FEWEST, Segments, segments_of
from robosim.identification.selection import OF_EFFORTS, Selection
from robosim.identification.spread import Spread
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.tables.settings import SimulationOptions
from robosim.trajectory.logs.recording import Recording

_HORIZON, _TOSS = 0.5, 2.0  # s. A toss is replayed whole, since states that are logged during impacts are poor.
_GUESSED = 100  # Segments.
_GENERATIONS, _EXPLORED = 20, 12  # And the segments on which they are tried.
_ROUNDS = ((24, 20), (24, 15), (240, 12))  # The segments and the iterations of each. Noise is weighed anew between.
_TUMBLING = 0.1  # The weight of a free body's rotation, in which a slight error decides the face that it lands on.
_OUTLYING = 2.0  # The mean squared error, against the usual, from which a segment counts less.
_FINEST, _BEST_FIT = 1e-5, 1e-3  # No model is trusted to less than this in rad or m, or this share of the travel.
_STRAIGHT = 0.1  # The share of the travel that a step of the differences changes at most.
_POOR = 0.5  # The share of the travel that a sound fit leaves at most.


def fit_by_simulation(
    whole: Robot,
    recordings: list[Recording],
    selection: Selection,
    linkage: Linkage,
    options: SimulationOptions,
    horizon: float | None,
    warnings: list[str],
    progress: Callable[[float], object],
) -> Fit:
    here = place_of(recordings)
    if unfit := selection.asked(OF_EFFORTS):
        raise InputError(f"{unfit[0]!r} needs a log of torques, a fixed base and no contact", here)
    _check_columns(whole, recordings[0], here)
    known = {*recordings[0].series["position"], *(joint.name for joint in linkage.moved())}
    robot = whole
    if still := [joint.name for joint in whole.joints if joint.nv and joint.name not in known]:
        warnings.append(f"the log does not move these joints, which were taken to be at rest: {listed(still)}")
        robot = whole.with_locked_joints(still)
        linkage = Linkage(Dynamics(robot), [robot.joint(j.name) for j in linkage.leaders], robot.rest_pose)
    replay, dynamics = Replay(robot, recordings, options), Dynamics(robot, options.get("gravity"))
    is_passive = not (replay.commanded or replay.pushed)
    horizon = horizon or (_TOSS if is_passive and any(joint.nv == 6 for joint in robot.joints) else _HORIZON)
    segments = segments_of(recordings, robot, linkage, horizon, replay.dt, warnings)
    if is_passive:
        check_is_passive(dynamics, segments.q[:, 0], segments.v, segments.logs, here)
    warnings += _about_actuators(robot, replay)
    is_left_out = np.arange(len(segments.q)) % FEWEST == FEWEST // 2
    scalars, guess = chosen(selection, replay, dynamics, segments.part(~is_left_out).at_most(_GUESSED), here)
    first = replay.errors_in(replay.run(robot, segments)[0], segments)[0]
    sliding = [scalar.owner for scalar in scalars.each if scalar.kind == "contact_friction"]
    whole, replay.robot = with_own_friction(whole, sliding, warnings), with_own_friction(robot, sliding, [])
    posterior = _searched(replay, scalars, guess, segments.part(~is_left_out), warnings, progress)
    runs, said = replay.run(robot_with(replay.robot, scalars, posterior.values), segments)
    last = replay.errors_in(runs, segments)[0]
    predictions = dict(_predictions(replay, segments, is_left_out, first, last))
    warnings += [f"in the replay of {message}" for message in said]
    warnings += [*_doubts(replay, segments.part(is_left_out), last[is_left_out]), *_at_bounds(posterior)]
    opening = np.cumsum([0.0, *(np.ptp(one.time) for one in recordings[:-1])]) - [one.time[0] for one in recordings]
    frames = np.arange(segments.q.shape[1]) * segments.every * replay.dt
    time = np.add.outer(segments.starts + opening[segments.logs], frames)
    is_logged, fitted = segments.is_logged, robot_with(whole, scalars, posterior.values)
    marks = np.broadcast_to(is_left_out[:, None], time.shape)[is_logged]
    spread = Spread(fitted, posterior)
    return Fit(fitted, posterior.parameters(), predictions, time[is_logged], marks, (*warnings,), "simulation", spread)


def _check_columns(robot: Robot, recording: Recording, here: Source | None) -> None:
    for joint in robot.joints:
        if joint.nv == 6 and joint.name not in recording.series["position"]:
            advice = f"log '{joint.name}.x' to '.qz' or, for a robot on a stand, load with base='fixed' or --fixed"
            raise InputError(f"joint {joint.name!r} is free, and a fit needs a fixed base or its poses; {advice}", here)
    if idle := [name for name in recording.series["command"] if name not in {a.name for a in robot.actuators}]:
        advice = "say what they are with with_drives('position') or --drives position"
        raise InputError(
            f"the log has commands for {listed(idle)}, but the robot has no such actuators; {advice}", here
        )


def _about_actuators(robot: Robot, replay: Replay) -> Iterator[str]:
    pushed = {joint.name for joint in replay.pushed}
    off = [a for a in robot.actuators if not (a in replay.commanded or a.is_idle or a.is_input or a.joint in pushed)]
    if off:
        yield f"the log has no commands of these actuators, which were switched off: {listed(a.name for a in off)}"
    if stateful := [a.name for a in replay.commanded if a.muscle or (a.motor and a.motor.states)]:
        yield f"the inner states of {listed(stateful)} are not logged, and start at zero; a longer horizon errs less"


class _Groups:
    """The dofs whose errors are measured as one length: a joint's, or those that move or turn a free one."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        groups = [(joint, part) for joint in joints for part in range(1 + (joint.nv == 6))]
        self.names = [joint.name for joint, _ in groups]
        self.turns = np.array([j.type is not JointType.PRISMATIC and (j.nv != 6 or part == 1) for j, part in groups])
        self.weights = np.array([_TUMBLING if part else 1.0 for _, part in groups])
        self.of_dofs = np.repeat(np.arange(len(groups)), [min(joint.nv, 3) for joint, _ in groups])

    def sizes(self, errors: Array, segments: Segments) -> Array:
        """Return the root mean square of errors (…×S×F×dofs) in each segment (…×S×groups)."""
        squares = np.einsum("...fd,...fd->...d", errors, errors) @ np.eye(len(self.names))[self.of_dofs]
        return np.asarray(np.sqrt(squares / segments.is_logged.sum(axis=1)[:, None]))


def _searched(
    replay: Replay,
    scalars: Scalars,
    guess: Array,
    segments: Segments,
    warnings: list[str],
    progress: Callable[[float], object],
) -> search.Posterior:
    groups = _Groups(replay.joints)
    travels = groups.sizes(replay.travels(segments), segments).mean(axis=0)
    travels = np.maximum(travels, 0.1 * travels.max()) + _FINEST / _BEST_FIT
    plan = [(min(count, len(segments.q)), iterations) for count, iterations in _ROUNDS]
    work = [_EXPLORED * (_GENERATIONS + 1) * 20, *(2 * len(scalars) * count * iterations for count, iterations in plan)]
    ends = np.cumsum([0, *work]) / (sum(work) + 4 * len(scalars) * plan[-1][0])

    def ticks(stage: int, count: int) -> Callable[[], object]:
        shares = iter(np.linspace(ends[stage], ends[stage + 1], count).tolist())
        return lambda: progress(next(shares, float(ends[stage + 1])))

    def cost(points: Array) -> Array:
        sizes = groups.sizes(replay.errors(scalars, points, few), few)
        return np.asarray(np.log(sizes.mean(axis=1) + _BEST_FIT * travels) @ groups.weights / groups.weights.sum())

    few = segments.at_most(_EXPLORED)
    starts = np.array([scalars.origin, scalars.within(scalars.point(guess))])
    point = search.explore(cost, scalars, starts[cost(starts).argmin()], _GENERATIONS, ticks(0, _GENERATIONS + 1))
    for stage, (count, iterations) in enumerate(plan, 1):
        residuals = _weighted(replay, scalars, point, segments.at_most(count), travels)
        point, has_converged = search.refine(residuals, scalars, point, iterations, ticks(stage, iterations))
    if not has_converged:
        warnings.append("the search did not converge; fit fewer parameters, or start again from the fitted robot")
    if len(segments.q) > count:
        warnings.append(f"{count} segments spread over the log were enough for the fit; it has {len(segments.q)}")
    residuals = _weighted(replay, scalars, point, segments.at_most(count), travels)
    found = search.posterior(residuals, scalars, point)
    return found._replace(values=_with_whole_delays(residuals, found, replay.dt))


def _with_whole_delays(residuals: search.Residuals, found: search.Posterior, dt: float) -> Array:
    """A robot's delay acts in whole steps. Where forces saturate, the nearest is not always the best."""
    values = found.values
    for index, scalar in enumerate(found.scalars.each):
        if scalar.kind == "delay" and not found.is_kept[index]:
            both = np.array([values, values])
            both[:, index] = ((values[index] // dt + np.arange(2)) * dt).round(12)
            values = both[np.square(residuals(found.scalars.point(both))).sum(axis=1).argmin()]
    return values


def _weighted(replay: Replay, scalars: Scalars, point: Array, segments: Segments, travels: Array) -> search.Residuals:
    """Errors within a segment are far from independent, so each group in a segment counts as one measurement.

    Cauchy's loss discounts the toss that lands on another face, and the arm that someone pushed. Where the noise is
    slight, it would bend within a step of the differences, so there its weights stay as they are at this point.
    """
    groups = _Groups(replay.joints)
    sizes = groups.sizes(replay.errors(scalars, point[None], segments)[0], segments)
    noise = np.maximum(np.quantile(sizes, 0.68, axis=0), _BEST_FIT * travels)
    knee, frames = np.maximum(noise, _STRAIGHT * travels), segments.is_logged.sum(axis=1)[:, None]
    weights = np.sqrt(groups.weights / frames) / noise * _cauchy(sizes / noise) / _cauchy(sizes / knee)

    def residuals(points: Array) -> Array:
        errors = replay.errors(scalars, points, segments)
        errors *= (weights * _cauchy(groups.sizes(errors, segments) / knee))[..., None, groups.of_dofs]
        return errors.reshape(len(points), -1)

    return residuals


def _cauchy(sizes: Array) -> Array:
    """Return the factors that make the squares of errors of these sizes their loss."""
    squares = sizes**2 / _OUTLYING + 1e-12
    return np.asarray(np.sqrt(np.log1p(squares) / squares))


def _predictions(
    replay: Replay, segments: Segments, is_left_out: NDArray[np.bool_], before: Array, after: Array
) -> Iterator[tuple[str, Prediction]]:
    """A rotation is shown as the angle that it has turned about each of the body's axes within the segment."""
    travels, is_logged, column = replay.travels(segments), segments.is_logged, 0
    is_tested = is_logged & is_left_out[:, None]
    is_tested[:, 0] = False
    for joint in replay.joints:
        parts = {1: ("",), 3: (".rx", ".ry", ".rz"), 6: (".x", ".y", ".z", ".rx", ".ry", ".rz")}[joint.nv]
        for offset, part in enumerate(parts):
            turns = part.startswith(".r")
            measured = travels[..., column] if turns else segments.q[..., joint.q_index + offset]
            old, new = ((measured + errors[..., column])[is_logged] for errors in (before, after))
            first, last = (float(np.sqrt(np.mean(errors[is_tested, column] ** 2))) for errors in (before, after))
            unit = position_unit(joint) if turns or not part else "m"
            yield joint.name + part, Prediction(measured[is_logged], old, new, first, last, unit)
            column += 1


def _doubts(replay: Replay, segments: Segments, errors: Array) -> Iterator[str]:
    groups = _Groups(replay.joints)
    left, travels = (groups.sizes(values, segments).mean(axis=0) for values in (errors, replay.travels(segments)))
    largest = np.array([travels[groups.turns == turns].max() for turns in groups.turns])
    is_poor = (left > _POOR * np.maximum(travels, 0.3 * largest) + _FINEST) & (groups.weights == 1)
    if poor := list(compress(groups.names, is_poor)):
        advice = "check signs, units, zeros and the ground, fit more parameters, or try a shorter horizon"
        yield f"the fit explains little of the motion of {listed(poor)}; {advice}"


def _at_bounds(posterior: search.Posterior) -> Iterator[str]:
    each = zip(posterior.scalars.each, posterior.values, posterior.is_kept, strict=True)
    if names := [scalar.name for scalar, value, is_kept in each if value > 0.98 * scalar.upper and not is_kept]:
        yield f"{listed(names)} came to the highest value that is searched"
