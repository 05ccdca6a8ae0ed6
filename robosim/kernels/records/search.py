"""The records of collision queries and of planning."""

from robosim.kernels.language import Plain, Table


class SearchTree(Plain):
    """A tree of configurations. `nodes` holds their `q`, one after the other."""

    nodes: Table[float]
    parents: Table[int]
    count: int


class Search(Plain):
    """`pairs` holds two geoms for each pair that is examined, the smaller first. They collide within `margin`."""

    pairs: Table[int]
    pair_count: int
    margin: float
    spared: int  # So many pairs at the end have no margin.
    queue: Table[int]
    # The last pair that was found to collide, and how far along its edge.
    culprit: int
    share: float

    # By entry of `q`: the range from which it is drawn, and its weight in distances, which is zero if it is held.
    lower: Table[float]
    upper: Table[float]
    weights: Table[float]
    stride: float  # The longest edge of a tree.
    is_curved: bool  # Straight lines leave the loops or couplings, so edges must be short.
    random: int
    aim: Table[float]
    from_start: SearchTree
    from_goal: SearchTree
    path: SearchTree
    detour: SearchTree
