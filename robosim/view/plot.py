"""A picture of a run: each joint's position, velocity and torque against its limits."""

import math
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from robosim.description import Joint, JointType
from robosim.diagnostics import RobosimError, printable
from robosim.files import StrPath, replacing
from robosim.rendering.recording import check_fit
from robosim.robot import Robot
from robosim.spatial import Array

if TYPE_CHECKING:
    from robosim.trajectory.trajectory import Trajectory

MOST_JOINTS = 48
_ROW_INCHES, _HEAD_INCHES, _FOOT_INCHES = 1.3, 0.85, 0.55
_BUCKETS = 1500
_LIMIT_COLOR = "#c8372d"
_STYLE = {
    "text.parse_math": False,  # A dollar sign in a joint's name is no formula.
    "text.usetex": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa1ab",
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-3, 5),
    "grid.color": "#e8eaee",
    "lines.linewidth": 1.1,
}
_PARTS = {
    JointType.FREE: ("x y z qw qx qy qz", "vx vy vz wx wy wz", "fx fy fz tx ty tz"),
    JointType.SPHERICAL: ("qw qx qy qz", "wx wy wz", "tx ty tz"),
}
_UNITS = {
    JointType.REVOLUTE: ("rad", "rad/s", "N m"),
    JointType.PRISMATIC: ("m", "m/s", "N"),
    JointType.SPHERICAL: ("", "rad/s", "N m"),
    JointType.FREE: ("m", "m/s, rad/s", "N, N m"),
}


def write_plot(robot: Robot, trajectory: "Trajectory", path: StrPath) -> None:
    """Draw a row for each moving joint, then energy and loop gap."""
    write_figure(lambda: plot_figure(robot, trajectory), path)


def write_figure(draw: Callable[[], Figure], path: StrPath) -> None:
    """Draw and save a figure in the common style. The suffix picks PNG, SVG, PDF or the like."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FigureCanvasBase.get_supported_filetypes() or suffix == "pgf":
        raise RobosimError(f"cannot tell a picture format from the name {str(path)!r}; end it in .png, .svg or .pdf")
    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw()
        with replacing(path) as stream:
            figure.savefig(stream, format=suffix, dpi=110)


def plot_figure(robot: Robot, trajectory: "Trajectory") -> Figure:
    """Return the figure that `write_plot` saves."""
    check_fit(robot, trajectory)
    moving = [joint for joint in robot.joints if joint.nv]
    joints, time = moving[:MOST_JOINTS], trajectory.time
    gap = trajectory.cycle_gap if robot.shape.cycles else None
    totals = [
        (name, values)
        for name, values in (("energy (J)", trajectory.energy), ("loop gap (m)", gap))
        if values is not None
    ]
    rows, columns = max(len(joints) + bool(totals), 1), 2 if trajectory.torque is None else 3
    height = rows * _ROW_INCHES + _HEAD_INCHES + _FOOT_INCHES
    figure = Figure(figsize=(4.2 * columns, height))
    margins = {"left": 0.08, "right": 0.985, "top": 1 - _HEAD_INCHES / height, "bottom": _FOOT_INCHES / height}
    grid = figure.add_gridspec(rows, columns, hspace=0.62, wspace=0.22, **margins)
    cut = f", the first {len(joints)} of {len(moving)} joints" if len(moving) > len(joints) else ""
    title = f"{printable(robot.name)}: {time[-1] - time[0]:.4g} s{cut}"
    figure.suptitle(title, x=0.08, y=1 - 0.2 / height, ha="left", fontsize=12, fontweight="bold")
    for row, joint in enumerate(joints):
        for column in range(columns):
            _draw_joint(figure.add_subplot(grid[row, column]), joint, column, trajectory)
    for column, (name, values) in enumerate(totals):
        axes = figure.add_subplot(grid[-1, column])
        axes.set_title(name, loc="left", fontsize=9)
        _draw_curves(axes, time, values[:, None], ())
    for axes in figure.axes[-(len(totals) or columns) :]:
        axes.set_xlabel("time (s)")
    return figure


def _draw_joint(axes: Axes, joint: Joint, column: int, trajectory: "Trajectory") -> None:
    recorded = (trajectory.q, trajectory.v, trajectory.torque)[column]
    assert recorded is not None
    start, count = (joint.v_index, joint.nv) if column else (joint.q_index, joint.nq)
    values, unit = recorded[:, start : start + count], _UNITS[joint.type][column]
    name = printable(joint.name if len(joint.name) <= 32 else f"{joint.name[:15]}…{joint.name[-16:]}")
    axes.set_title(f"{name} {('position', 'velocity', 'torque')[column]}", loc="left", fontsize=9)
    axes.set_ylabel(unit, labelpad=2)
    _draw_curves(axes, trajectory.time, values, _PARTS[joint.type][column].split() if count > 1 else ())
    bound = (math.inf, joint.velocity_limit, joint.effort_limit)[column] or math.inf
    if count == 1:
        _draw_limits(axes, values, *((-bound, bound) if column else (joint.lower, joint.upper)))


def _draw_curves(axes: Axes, time: Array, values: Array, labels: Sequence[str]) -> None:
    for curve in values.T:
        kept = _extremes(curve)
        axes.plot(time[kept], curve[kept], marker="o" if len(time) == 1 else None)
    axes.margins(x=0.01, y=0.1)  # A jump in the first step must not hide behind the axis.
    axes.locator_params(nbins=4)
    if labels:
        axes.legend(labels, ncols=len(labels), fontsize=6, handlelength=0.8, columnspacing=0.7, borderpad=0.2)


def _extremes(curve: Array) -> "np.ndarray[tuple[int], np.dtype[np.intp]]":
    """Return the samples to draw. Of a long run, each bucket's least and greatest, so that no spike is lost."""
    if len(curve) <= 2 * _BUCKETS:
        return np.arange(len(curve))
    width = -(-len(curve) // _BUCKETS)
    buckets = np.pad(curve, (0, -len(curve) % width), mode="edge").reshape(-1, width)
    starts = np.arange(len(buckets)) * width
    return np.unique(np.r_[0, starts + buckets.argmin(axis=1), starts + buckets.argmax(axis=1), len(curve) - 1])


def _draw_limits(axes: Axes, values: Array, lower: float, upper: float) -> None:
    """Draw the limits that are near the curve; a far one would flatten it, so the corner states both."""
    if not (math.isfinite(lower) or math.isfinite(upper)):
        return
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    reach = 2 * max(high - low, 1e-3)
    for limit in (lower, upper):
        if low - reach <= limit <= high + reach:
            axes.plot((0, 1), (limit, limit), color=_LIMIT_COLOR, ls="--", lw=0.9, transform=axes.get_yaxis_transform())
            axes.update_datalim([(0.0, limit)], updatex=False)
    slack = 1e-6 * max(abs(low), abs(high), 1.0)
    exceeded = low < lower - slack or high > upper + slack
    text = f"±{upper:.4g}" if lower == -upper else f"{lower:.4g} to {upper:.4g}"
    color, weight = (_LIMIT_COLOR, "bold") if exceeded else ("#6b7280", "normal")
    axes.set_title(f"{'beyond' if exceeded else 'limits'} {text}", loc="right", fontsize=7, color=color, weight=weight)
