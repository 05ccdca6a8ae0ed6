"""Saved states as the rows from which worlds start."""

from collections.abc import Sequence

import numpy as np

from robosim.sim.fields import APPLIED
from robosim.sim.models import SteppingModel, stepping_model
from robosim.sim.snapshots import Fields, is_of_model, snapshot_of
from robosim.sim.state import State

States = State | Sequence[State]


def is_saved(start: object) -> bool:
    return isinstance(start, State) or (isinstance(start, Sequence) and any(isinstance(s, State) for s in start))


def rows_of_states(model: SteppingModel, states: States) -> Fields:
    """Return the fields, with a row for each state."""
    rows = [_fields_of(model, state) for state in ([states] if isinstance(states, State) else states)]
    pushed = {name: np.zeros(model.sizes[name]) for name in APPLIED if any(row.keys() & APPLIED for row in rows)}
    return {name: np.stack([row.get(name, blank) for row in rows]) for name, blank in (model.blank | pushed).items()}


def _fields_of(model: SteppingModel, state: State) -> Fields:
    """A variation may have added dry friction, whose impulses the state of a lone simulation lacks."""
    is_plain = model.friction_everywhere and not (isinstance(state, State) and is_of_model(state, model))
    own = stepping_model(model.robot, model.settings, False, model.history) if is_plain else model
    fields, factors = snapshot_of(own, state)
    for link in factors:
        raise ValueError(f"the state has per-axis factors on {model.robot.links[link].name!r}; batches have none")
    return {name: values for name, values in fields.items() if len(values) == model.sizes[name]}
