"""A whole robot description, as read: it may still be invalid."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from robosim._moved import with_defaults
from robosim.description.drives import Actuator, Coupling, Tendon
from robosim.description.sensing import Camera, Sensor
from robosim.description.tree import WORLD, Joint, Link, Site
from robosim.diagnostics import NOWHERE, Finding, Source
from robosim.geometry import Surface


@dataclass(frozen=True, slots=True)
class Options:
    """The file's settings for simulation. `disabled` holds the words that `Simulation(disable=...)` takes.

    The air or water has a `density` in kg/m³ and a `viscosity` in Pa s, and moves with the `wind`, in m/s.
    `friction_mixing` is MJCF's `fricmix`. The fields from `cone` on count in the soft model. `softness_mixing` and
    `bounds_time_constants` are MJCF's `solmix` and `refsafe`. `implicit_damping` says which its integrator takes
    implicitly: "all", that of "joints", or "none".
    """

    timestep: float | None = None
    gravity: tuple[float, float, float] | None = None
    disabled: frozenset[str] = frozenset()
    filters_parent_contacts: bool = True
    density: float = 0.0
    viscosity: float = 0.0
    wind: tuple[float, float, float] = (0.0, 0.0, 0.0)
    magnetic_field: tuple[float, float, float] = (0.0, -0.5, 0.0)
    friction_mixing: str = "max"
    constraint_model: str = "rigid"
    constraint_model_source: Source = field(default=NOWHERE, compare=False)
    cone: str = "pyramidal"
    impratio: float = 1.0
    noslip_iterations: int = 0
    softness_mixing: str = "average"
    bounds_time_constants: bool = True
    implicit_damping: str = "all"

    __setstate__ = with_defaults


@dataclass(frozen=True, slots=True)
class ContactPair:
    """Two named collision shapes that collide whatever their masks say, with this surface.

    In the soft model, `friction_across` is the sliding and rolling friction for the second tangent if it differs,
    and `solref_friction` is that of an elliptic cone's friction unless it is zero.
    """

    first: str
    second: str
    surface: Surface
    source: Source = NOWHERE
    solref_friction: tuple[float, ...] = (0.0, 0.0)
    friction_across: tuple[float, float] | None = None

    __setstate__ = with_defaults


@dataclass(frozen=True, slots=True)
class KeyframeValues:
    """A named state, by joint and actuator name, so that it outlives changes to the tree. The rest is at rest."""

    name: str
    positions: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    velocities: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    controls: Mapping[str, float] = field(default_factory=dict)
    activations: Mapping[str, float] = field(default_factory=dict)
    time: float = 0.0
    source: Source = NOWHERE
    mocap_poses: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    __setstate__ = with_defaults


@dataclass(frozen=True, eq=False)
class Description:
    """Everything that a file says about a robot, in file order.

    `joints` holds tree joints and cycle joints. `world` carries the shapes that belong to no link.
    `excluded_contacts` are pairs of link names. `findings` are what the reader assumed, skipped or refused.
    `files` are the description's own files, includes among them; meshes are not.
    `made_up_names` were given to things that their author left unnamed. The inactive cycles and couplings hold
    only in a simulation that switches them on.
    """

    name: str
    links: tuple[Link, ...]
    joints: tuple[Joint, ...]
    world: Link = field(default_factory=lambda: Link(WORLD))
    sites: tuple[Site, ...] = ()
    tendons: tuple[Tendon, ...] = ()
    couplings: tuple[Coupling, ...] = ()
    actuators: tuple[Actuator, ...] = ()
    keyframes: tuple[KeyframeValues, ...] = ()
    contact_pairs: tuple[ContactPair, ...] = ()
    excluded_contacts: tuple[tuple[str, str], ...] = ()
    options: Options = Options()
    findings: tuple[Finding, ...] = ()
    files: tuple[str, ...] = ()
    source: Source = NOWHERE
    made_up_names: frozenset[str] = frozenset()
    sensors: tuple[Sensor, ...] = ()
    cameras: tuple[Camera, ...] = ()
    inactive_cycles: tuple[Joint, ...] = ()
    inactive_couplings: tuple[Coupling, ...] = ()

    def __setstate__(self, state: list[object] | dict[str, object]) -> None:
        """Older pickles hold a list of the first fields; the others keep their defaults."""
        vars(self).update(state if isinstance(state, dict) else zip(self.__dataclass_fields__, state, strict=False))


def all_active(description: Description) -> Description:
    """Return the description with its inactive cycles and couplings after the others, and active."""
    joints, couplings = description.joints, description.couplings
    joints, couplings = joints + description.inactive_cycles, couplings + description.inactive_couplings
    return replace(description, joints=joints, couplings=couplings, inactive_cycles=(), inactive_couplings=())
