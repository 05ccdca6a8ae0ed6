"""The subset of Python in which kernels are written, and its compiler.

A *formula* is branch-free arithmetic, which Python runs on symbols. A *kernel* adds loops and branches, and is inlined
where it is called. A *stage* is a kernel that is compiled and cached on its own.

A `Real` is one float, or one float for each of several worlds. Code that serves both branches on the model
and never on a `Real`: it uses `select`, or `any_lane` to skip work that would change nothing in any world.

The compiler's parts are `translator` (syntax tree → symbols), `symbols` and `memory` (operations → instructions),
and `builder` (instructions → LLVM's text). `loading` hands that text to `kernels.backend`.
"""

from robosim.kernels.language.arithmetic import (
    atan2,
    clamp,
    decay,
    floor,
    is_finite,
    maximum,
    minimum,
    no,
    select,
    sin_cos,
    sqrt,
)
from robosim.kernels.language.declarations import (
    ONE_WORLD,
    Lanes,
    Mask,
    Plain,
    Real,
    Record,
    Shared,
    State,
    Table,
    Value,
    formula,
    kernel,
)
from robosim.kernels.language.entries import Builtin, vector_in
from robosim.kernels.language.lanes import (
    BLOCK,
    any_lane,
    is_single_precision,
    lane_count,
    only,
    pick,
    prefetch,
    read_block,
    read_lanes,
    write_block,
    write_lanes,
)
from robosim.kernels.language.loading import IS_INTERPRETED, address_of, entry_of, load_stages
from robosim.kernels.language.memory import part
from robosim.kernels.language.stages import (
    Condition,
    Stage,
    has,
    on_demand,
    one_world_stage,
    optional_stage,
    run_stage,
    stage,
)
from robosim.kernels.language.vectors import (
    add_scaled,
    add_scaled_at,
    as_reals,
    chunks,
    clear,
    copy,
    four_inners,
    highest_sum,
    inner,
    inner_at,
    padded,
    rotate_pair,
    scale,
    sines_and_cosines,
    sum_of_products,
    with_padding,
)
