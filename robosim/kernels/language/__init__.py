"""The words in which kernels are written, taught to Numba.

A *formula* is branch-free arithmetic. A *kernel* adds loops and memory, and is inlined where it is called.
A *stage* is a kernel that is compiled and cached on its own.

A `Real` is one float, or one float for each of several worlds. Code that serves both branches on the model
and never on a `Real`: it uses `select`, or `any_lane` to skip work that would change nothing in any world.
"""

from robosim.kernels.language.arithmetic import (
    any_lane,
    atan2,
    clamp,
    floor,
    maximum,
    minimum,
    no,
    select,
    sin_cos,
    sqrt,
)
from robosim.kernels.language.declarations import Mask, Plain, Real, Record, Shared, Table, Value
from robosim.kernels.language.entries import object_entry, record_at, run_stage, vector_in
from robosim.kernels.language.formulas import formula
from robosim.kernels.language.lanes import lane_count, only, pick
from robosim.kernels.language.memory import backwards, part
from robosim.kernels.language.stages import Stage, kernel, load_stages, optional_stage, stage
from robosim.kernels.language.vectors import (
    add_scaled,
    add_scaled_at,
    clear,
    inner,
    inner_at,
    padded,
    prefetch,
    read_lanes,
    sines_and_cosines,
    write_lanes,
)

__all__ = [
    "Mask",
    "Plain",
    "Real",
    "Record",
    "Shared",
    "Stage",
    "Table",
    "Value",
    "add_scaled",
    "add_scaled_at",
    "any_lane",
    "atan2",
    "backwards",
    "clamp",
    "clear",
    "floor",
    "formula",
    "inner",
    "inner_at",
    "kernel",
    "lane_count",
    "load_stages",
    "maximum",
    "minimum",
    "no",
    "object_entry",
    "only",
    "optional_stage",
    "padded",
    "part",
    "pick",
    "prefetch",
    "read_lanes",
    "record_at",
    "run_stage",
    "select",
    "sin_cos",
    "sines_and_cosines",
    "sqrt",
    "stage",
    "vector_in",
    "write_lanes",
]
