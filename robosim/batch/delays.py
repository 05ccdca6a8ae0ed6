"""Controls that arrive late, by another number of steps in each world."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from robosim.runtime.memory import require_memory
from robosim.spatial import Array

Steps = NDArray[np.int64]


def delays_of(fields: Mapping[str, Array], dt: float) -> Steps | None:
    """Return each world's delay in whole steps, or None if there is none."""
    delays = np.rint(np.minimum(fields.get("action_delay", np.zeros(0)) / dt, 2.0**40)).astype(np.int64)
    return delays if delays.any() else None


def delayed(timeline: Array, now: int, delays: Steps, steps: int, hold: int = 1) -> Array:
    """Return the controls that act in each step (W×steps×n).

    `timeline` (W×…×n) has a row for each step before `now`, and from there one for each `hold` steps. Its first and
    last row count for all earlier and later ones.
    """
    require_memory(len(delays) * steps * (timeline.shape[2] + 2), "delaying the controls", "take fewer steps a call")
    sent = np.arange(steps) - delays[:, None]
    rows = np.clip(now + np.where(sent < 0, sent, sent // hold), 0, timeline.shape[1] - 1)
    return np.asarray(timeline[np.arange(len(delays))[:, None], rows])


class DelayLine:
    """The controls of the last steps (W×steps×n). After a reset they are NaN, and the first command stands in."""

    def __init__(self, worlds: int, actuators: int) -> None:
        self.past = np.full((worlds, 1, actuators), np.nan)
        self.delays: Steps | None = None

    def set_delays(self, delays: Steps | None) -> None:
        missing = 0 if delays is None else max(int(delays.max()) - self.past.shape[1], 0)
        require_memory(self.past[:, :1].size * missing, "so long an action_delay", "it is in seconds")
        self.delays, self.past = delays, np.pad(self.past, ((0, 0), (missing, 0), (0, 0)), mode="edge")

    def arriving(self, ctrl: Array, steps: int) -> Array | None:
        """Return the controls of the next steps, as far as they differ from each other."""
        if self.delays is None or not steps:
            return None
        known = self.past.shape[1]
        return delayed(self._followed_by(ctrl, 1), known, self.delays, min(steps, known + 1))

    def advance(self, ctrl: Array, steps: int) -> None:
        if self.delays is not None and steps:
            known = self.past.shape[1]
            self.past = self._followed_by(ctrl, min(steps, known))[:, -known:]

    def _followed_by(self, ctrl: Array, steps: int) -> Array:
        past = np.where(np.isnan(self.past), ctrl[:, None], self.past)
        return np.concatenate([past, ctrl[:, None].repeat(steps, axis=1)], axis=1)
