"""Saved states as the rows from which worlds start."""

from collections.abc import Sequence

import numpy as np

from robosim.batch.fleet import Fleet
from robosim.batch.pushes import Pushes
from robosim.model.keeping import kept_with
from robosim.robot import Robot
from robosim.sim.link_forces import ANGULAR_FACTOR, FORCE, LINEAR_FACTOR, TORQUE
from robosim.sim.pieces import HISTORY, INPUTS, Piece
from robosim.sim.simulation import Simulation
from robosim.sim.state import State
from robosim.spatial import Array
from robosim.tables.settings import Settings, options_of

States = State | Sequence[State]


def is_saved(start: object) -> bool:
    return isinstance(start, State) or (isinstance(start, Sequence) and any(isinstance(s, State) for s in start))


def rows_of_states(robot: Robot, settings: Settings, fleet: Fleet, states: States) -> dict[Piece, Array]:
    """Return inputs, history and any pushes, with a row for each state. A lone simulation judges what fits."""
    sim = kept_with(robot, ("reader", settings), lambda: Simulation(robot, **options_of(settings)))
    listed, rows = [states] if isinstance(states, State) else states, []
    pushes = Pushes(sim._stepper.flat.tree, len(listed))
    with sim._lock:
        for world, state in enumerate(listed):
            sim.restore_state(state)
            rows.append({piece: sim._stepper.read(piece) for piece in (*INPUTS.values(), *HISTORY.values())})
            rows[-1][HISTORY["steps"]][:] = state.time / settings.dt
            for link, vectors in sim._link_forces.by_link.items():
                if (vectors[[LINEAR_FACTOR, ANGULAR_FACTOR]] != 1).any():
                    raise ValueError(f"the state has per-axis factors on {robot.links[link].name!r}; batches have none")
                if vectors[[FORCE, TORQUE]].any():
                    pushes.add(link, vectors[FORCE], vectors[TORQUE], world)
    # A variation may have added laws, whose impulses the state then lacks.
    fits = {piece: len(row) == len(fleet.blank.get(piece, row)) for piece, row in rows[0].items()}
    stacks = {piece: np.stack([row[piece] if fits[piece] else fleet.blank[piece] for row in rows]) for piece in fits}
    return stacks | pushes.loads
