"""One time for the messages of several publishers, whose clocks may differ and may be reset."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robosim.description.phrases import listed
from robosim.diagnostics import Source
from robosim.formats.text_files import InputError
from robosim.spatial import Array

_SECOND = 10**9
_REORDERING, _LATENCY = _SECOND // 10, _SECOND // 4  # No transport explains more than these.
_MANY_JUMPS, _FEW_MESSAGES = 20, 3


class Stream(NamedTuple):
    """The messages of one topic that have the same joints and fields, which mostly means of one publisher.

    They are in the order of their `arrivals`. These and the `stamps` are in ns. `values` is messages×3×joints.
    """

    topic: str
    joints: tuple[str, ...]
    arrivals: NDArray[np.int64]
    stamps: NDArray[np.int64]
    values: Array

    def part(self, chosen: slice | NDArray[Any]) -> "Stream":
        return Stream(self.topic, self.joints, self.arrivals[chosen], self.stamps[chosen], self.values[chosen])


def synchronized(main: Stream, others: Sequence[Stream], here: Source) -> tuple[list[list[Stream]], list[str]]:
    """Return the streams between each two jumps of the main clock, stamped by that clock; and what was done."""
    runs, shifted = _runs(main, here), dict[str, None]()
    parts = [[run] for run in runs]
    for stream in others:
        places = np.searchsorted([run.arrivals[0] for run in runs[1:]], stream.arrivals, side="right")
        for place in np.unique(places):
            own = _runs(stream.part(places == place), here)
            # The last messages from before a reset may arrive after it.
            own = own[1:] if place and len(own) > 1 and len(own[0].stamps) < _FEW_MESSAGES else own
            for run in own:
                offset = _offset(run, runs[place], here)
                parts[place].append(run._replace(stamps=run.stamps - offset))
                shifted |= dict.fromkeys(run.joints if offset else ())
    remarks = []
    if len(runs) > 1:
        when = f"{(runs[1].arrivals[0] - main.arrivals[0]) / _SECOND:.4g} s into the bag"
        remarks.append(f"the clock jumps, first {when}, so it was read as {len(runs)} separate motions")
    if shifted:
        remarks.append(f"{listed(shifted)} came with stamps of another clock, which were matched by time of arrival")
    return parts, remarks


def _runs(stream: Stream, here: Source) -> list[Stream]:
    """Cut a stream where its clock goes back, or leaps ahead of the recorder's."""
    steps = np.diff(stream.stamps)
    usual = np.median(np.abs(steps)) if len(steps) else 0
    leaps = steps - np.diff(stream.arrivals) > 2 * _LATENCY + 10 * usual
    cuts = [0, *np.flatnonzero((steps < -_REORDERING) | leaps) + 1, len(stream.stamps)]
    if len(cuts) > _MANY_JUMPS and min(np.median(np.diff(cuts)[k::2]) for k in (0, 1)) < _FEW_MESSAGES:
        problem = f"the stamps of {listed(stream.joints)} on {stream.topic!r} jump {len(cuts) - 2} times"
        raise InputError(f"{problem}; two publishers with different clocks may send these joints", here)
    return [stream.part(slice(start, end)) for start, end in pairwise(cuts)]


def _offset(run: Stream, main: Stream, here: Source) -> int:
    """Return how far a run's clock is ahead of the main one; 0 if they are the same."""
    start = main.arrivals[0]
    lags = main.arrivals - main.stamps
    ahead = run.stamps - run.arrivals + lags[0] + np.interp(run.arrivals - start, main.arrivals - start, lags - lags[0])
    early, middle, late = np.quantile(ahead, (0.1, 0.5, 0.9))
    if min(abs(early), abs(middle), abs(late)) <= _LATENCY and abs(middle) <= 4 * _LATENCY:
        return 0
    if late - early > _LATENCY:
        problem = f"the clock of {listed(run.joints)} runs at another rate than that of {listed(main.joints)}"
        raise InputError(f"{problem}; give all nodes the same use_sim_time", here)
    return int(middle)
