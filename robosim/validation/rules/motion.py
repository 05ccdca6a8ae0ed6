"""Rules that hold a motion against the limits, and the one about links that overlap.

What they look at takes the compiled dynamics to work out, so `robosim.validation.motion` brings it to them.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robosim.description import Joint, Link
from robosim.description.phrases import counted, effort_unit, position_unit
from robosim.description.registry import Family, Problem
from robosim.diagnostics import Severity, Source
from robosim.spatial import Array


class Trace(NamedTuple):
    """One quantity of one joint over time, and the bounds that it must keep to. NaN is "not known here".

    `overridden` holds the bounds that come from the limits file and not from the description.
    """

    joint: Joint
    values: Array
    lower: float
    upper: float
    overridden: tuple[float, ...] = ()


class Collision(NamedTuple):
    """Two links that collide at a `time` in s, on the way from a `sample` to the next."""

    links: tuple[str, str]
    sample: int
    time: float


@dataclass(frozen=True, slots=True)
class Motion:
    """A motion's traces, by quantity. `rows` holds each sample's row in the file; it is None for arrays.

    `omissions` says what could not be checked, each with a hint. `first_open` is the first sample with a loop open.
    """

    file: str | None
    time: Array
    rows: Sequence[int] | None
    traces: Mapping[str, Sequence[Trace]]
    omissions: Sequence[tuple[str, str]]
    first_open: int | None = None
    collision: Collision | None = None


class Overlap(NamedTuple):
    """Two links whose collision shapes penetrate by `depth`, in m."""

    first: Link
    second: Link
    depth: float


rules = Family[Motion]()
overlap_rules = Family[Sequence[Overlap]]()


@rules.rule("MOT001", Severity.ERROR)
def motion_beyond_range(motion: Motion) -> Iterator[Problem]:
    """A motion takes a joint outside its range.

    The finding gives the first and the worst sample. A mimic joint with no column follows its leader.
    """
    for trace in motion.traces["position"]:
        hint = "keep the motion within the range"
        if position_unit(trace.joint) == "rad" and np.abs(trace.values).max() > 4 * math.pi:
            hint = f"if the column is in degrees, head it '{trace.joint.name} [deg]'"
        yield from _violation(motion, trace, "position", position_unit(trace.joint), hint, slack=1e-4)


@rules.rule("MOT002", Severity.ERROR)
def motion_too_fast(motion: Motion) -> Iterator[Problem]:
    """A motion moves a joint faster than its velocity limit.

    The speed is that between each sample and the one before, or the stated velocity where that is greater.
    """
    for trace in motion.traces["velocity"]:
        hint = f"slow the motion down by a factor of {_overshoot(trace):.3g}"
        yield from _violation(motion, trace, "velocity", f"{position_unit(trace.joint)}/s", hint)


@rules.rule("MOT003", Severity.ERROR)
def motion_too_hard(motion: Motion) -> Iterator[Problem]:
    """A motion needs more effort than a joint's limit.

    The effort comes from inverse dynamics, with gravity, payloads, damping, friction, springs and the load on
    mimic joints and on the passive joints of loops; or from the recorded torque where that is greater.
    """
    for trace in motion.traces["effort"]:
        hint = f"it is {_overshoot(trace):.3g} times the limit; move more gently, or lighten the load"
        yield from _violation(motion, trace, "effort", effort_unit(trace.joint), hint)


@rules.rule("MOT004", Severity.ERROR)
def motion_too_abrupt(motion: Motion) -> Iterator[Problem]:
    """A motion accelerates a joint beyond its limit: URDF 1.2's, or that of the file given with `--limits`.

    The acceleration comes from differences of the velocities, or else of the positions. While the joint slows down,
    the deceleration limit counts, if there is one.
    """
    for quantity in ("acceleration", "deceleration"):
        for trace in motion.traces[quantity]:
            hint = f"slow the motion down by a factor of {math.sqrt(_overshoot(trace)):.3g}"
            yield from _violation(motion, trace, quantity, f"{position_unit(trace.joint)}/s²", hint)


@rules.rule("MOT006", Severity.ERROR)
def motion_too_jerky(motion: Motion) -> Iterator[Problem]:
    """A motion changes a joint's acceleration faster than its jerk limit: URDF 1.2's, or that of `--limits`.

    The jerk is the least that the samples prove, allowing for their rounded digits. A step in acceleration, as a
    trapezoidal profile has, breaks any limit once it is sampled finely enough.
    """
    for trace in motion.traces["jerk"]:
        hint = f"smooth the motion, or slow it down by a factor of {_overshoot(trace) ** (1 / 3):.3g}"
        yield from _violation(motion, trace, "jerk", f"{position_unit(trace.joint)}/s³", hint)


@rules.rule("MOT007", Severity.ERROR)
def motion_opens_a_loop(motion: Motion) -> Iterator[Problem]:
    """A motion asks for positions in which a loop cannot close.

    The columns contradict each other, or the joints with no column would have to leave their ranges or reach further
    than their links allow. The bound is 0.01 rad, or 1% of the loop's size. Efforts are then not worked out.
    """
    if (sample := motion.first_open) is not None:
        where = f"row {motion.rows[sample]}" if motion.rows else f"frame {sample}"
        message = f"the loops cannot close in {where}, at {motion.time[sample]:.6g} s"
        source = Source(motion.file, motion.rows[sample] if motion.rows else None)
        yield Problem(source, None, message, "keep within the linkage's reach, or give only the motors' columns")


@rules.rule("MOT005", Severity.NOTE)
def motion_partly_checked(motion: Motion) -> Iterator[Problem]:
    """Part of a motion was not checked, or was assumed.

    Columns may name no joint, and joints may have no column. Efforts cannot be worked out from the motion alone
    for a floating base, or for a loop that the columns do not determine.
    """
    for message, hint in motion.omissions:
        yield Problem(Source(motion.file), None, message, hint)


@rules.rule("MOT008", Severity.ERROR)
def motion_collides(motion: Motion) -> Iterator[Problem]:
    """Two links collide during a motion.

    The straight lines between samples are checked whole, so a thin wall is not jumped. The pairs are those of
    `Dynamics.collides`. The rule runs only with `--collisions`, and names the first collision that it finds.
    """
    if motion.collision is not None:
        (first, second), sample, time = motion.collision
        where = f"row {motion.rows[sample]}" if motion.rows else f"frame {sample}"
        message = f"{first!r} and {second!r} collide at {time:.6g} s, on the way from {where}"
        source = Source(motion.file, motion.rows[sample] if motion.rows else None)
        yield Problem(source, second, message, "plan the motion round it, or exclude a pair that may touch")


@overlap_rules.rule("GEO004", Severity.NOTE)
def links_overlap(overlaps: Sequence[Overlap]) -> Iterator[Problem]:
    """The collision shapes of two links overlap at rest.

    With self-collision on, other simulators push such links apart or lock their joints, and planners find the
    robot in collision everywhere. The rule runs only with `--overlaps`, since it needs the compiled kernels.
    """
    for first, second, depth in overlaps:
        message = f"links {first.name!r} and {second.name!r} overlap by {1000 * depth:.3g} mm at rest"
        yield Problem(second.source, second.name, message, "trim their collision shapes, or exclude the pair")


def _overshoot(trace: Trace) -> float:
    limits = np.abs(np.where(trace.values > 0, trace.upper, trace.lower))
    return float(np.nan_to_num(np.abs(trace.values) / np.maximum(limits, 1e-12)).max())


def _violation(
    motion: Motion, trace: Trace, quantity: str, unit: str, hint: str, slack: float | None = None
) -> Iterator[Problem]:
    """`slack` allows for rounded digits; by default it is a thousandth of the limit."""
    excess = np.nan_to_num(np.maximum(trace.values - trace.upper, trace.lower - trace.values), nan=-np.inf)
    limits = np.where(trace.values > trace.upper, trace.upper, trace.lower)
    beyond = np.flatnonzero(excess > (1e-3 * np.abs(limits) + 1e-9 if slack is None else slack))
    if not len(beyond):
        return
    first, worst = int(beyond[0]), int(np.argmax(excess >= excess.max() * (1 - 1e-9)))

    def sample(index: int) -> str:
        where = f"row {motion.rows[index]}" if motion.rows else f"frame {index}"
        return f"{where} ({trace.values[index]:.5g} {unit} at {motion.time[index]:.6g} s)"

    origin = " (from the limits file)" if limits[worst] in trace.overridden else ""
    message = (
        f"joint {trace.joint.name!r}: the {quantity} passes the limit of {limits[worst]:.5g} {unit}{origin} "
        f"in {counted(len(beyond), 'sample')}, first in {sample(first)}, worst in {sample(worst)}"
    )
    yield Problem(Source(motion.file, motion.rows[first] if motion.rows else None), trace.joint.name, message, hint)
