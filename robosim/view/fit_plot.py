"""A picture of a fit: each joint's measured effort or position against the predicted ones."""

import numpy as np
from matplotlib.figure import Figure

from robosim.diagnostics import printable
from robosim.identification.results import Fit

_ROW_INCHES = 1.6


def fit_figure(fit: Fit) -> Figure:
    """Return a row for each joint. The times that were left out of the fit are shaded."""
    figure = Figure(figsize=(11, _ROW_INCHES * len(fit.predictions) + 0.8), layout="constrained")
    rows = figure.subplots(len(fit.predictions), sharex=True, squeeze=False)[:, 0]
    leeway = 2.0 if fit.method == "efforts" else 0.01  # Each segment of a replay is a line of its own.
    gaps = np.flatnonzero(np.abs(np.diff(fit.time) / np.median(np.diff(fit.time)) - 1) > leeway) + 1
    time = np.insert(fit.time, gaps, np.nan)
    for axes, (name, one) in zip(rows, fit.predictions.items(), strict=True):
        unit, across = one.unit, axes.get_xaxis_transform()
        measured, before, after = np.insert([one.measured, one.before, one.after], gaps, np.nan, axis=1)
        axes.fill_between(fit.time, 0, 1, where=fit.is_left_out, transform=across, color="#eef0f4", label="left out")
        axes.plot(time, measured, color="#9aa1ab", linewidth=2.5, label="measured")
        axes.plot(time, before, color="#d98324", linestyle="--", label="file")
        axes.plot(time, after, color="#1f5fbf", label="fitted")
        axes.set_title(f"{printable(name)}: error {one.error_before:.3g} → {one.error_after:.3g} {unit}", loc="left")
        axes.set_ylabel(unit)
    rows[-1].set_xlabel("time (s)")
    figure.legend(*rows[0].get_legend_handles_labels(), loc="outside upper right", ncols=4, frameon=False)
    return figure
