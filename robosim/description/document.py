"""A whole robot description, as read: it may still be invalid."""

from collections.abc import Mapping
from dataclasses import field, replace

from robosim.description.drives import Actuator, Coupling, Tendon
from robosim.description.sensing import Camera, Sensor
from robosim.description.tree import WORLD, Joint, Link, Site
from robosim.diagnostics import NOWHERE, Finding, Source
from robosim.geometry import Surface
from robosim.schema import bookkeeping, declare, record

TIMESTEP, MJCF_TIMESTEP = 0.001, 0.002  # In s, where a file states none.


@record()
class Options:
    """The file's settings for simulation. `disabled` holds the words that `Simulation(disable=...)` takes.

    The air or water has a `density` in kg/m³ and a `viscosity` in Pa s, and moves with the `wind`, in m/s.
    `friction_mixing` is MJCF's `fricmix`. The fields from `cone` on count in the soft model. `softness_mixing` and
    `bounds_time_constants` are MJCF's `solmix` and `refsafe`. `implicit_damping` says which its integrator takes
    implicitly: "all", that of "joints", or "none".
    """

    timestep: float | None = declare(None, "s", "options", "mjcf sdf", label="time step", if_stated=True)
    gravity: tuple[float, float, float] | None = declare(None, "m/s²", "options", "mjcf sdf")
    disabled: frozenset[str] = declare(frozenset(), "", "options", "mjcf", label="disable flags")
    filters_parent_contacts: bool = declare(True, "", "contact", "mjcf", label="flag for contacts with parents")
    density: float = declare(0.0, "kg/m³", "options", "mjcf", mjcf="density", label="fluid density")
    viscosity: float = declare(0.0, "Pa s", "options", "mjcf", mjcf="viscosity", label="fluid viscosity")
    wind: tuple[float, float, float] = declare((0.0, 0.0, 0.0), "m/s", "options", "mjcf", mjcf="wind")
    magnetic_field: tuple[float, float, float] = declare((0.0, -0.5, 0.0), "T", "options", "mjcf", mjcf="magnetic")
    friction_mixing: str = declare("max", "", "contact", "mjcf", mjcf="fricmix", choices="max geometric min")
    constraint_model: str = declare("rigid", "", "softness", "mjcf", choices="rigid soft")
    constraint_model_source: Source = bookkeeping(NOWHERE)
    cone: str = declare("pyramidal", "", "softness", "mjcf", mjcf="cone", choices="pyramidal elliptic")
    impratio: float = declare(1.0, "", "softness", "mjcf", mjcf="impratio")
    noslip_iterations: int = declare(0, "", "softness", "mjcf", mjcf="noslip_iterations")
    softness_mixing: str = declare("average", "", "softness", "mjcf", mjcf="solmix", choices="average series")
    bounds_time_constants: bool = declare(True, "", "softness", "mjcf", label="refsafe flag")
    implicit_damping: str = declare("all", "", "softness", "mjcf", choices="all joints none")


@record()
class ContactPair:
    """Two named collision shapes that collide whatever their masks say, with this surface.

    In the soft model, `friction_across` is the sliding and rolling friction for the second tangent if it differs,
    and `solref_friction` is that of an elliptic cone's friction unless it is zero.
    """

    first: str
    second: str
    surface: Surface
    source: Source = bookkeeping(NOWHERE)
    solref_friction: tuple[float, ...] = declare((0.0, 0.0), "", "softness", mjcf="solreffriction")
    friction_across: tuple[float, float] | None = None

    @property
    def name(self) -> str:
        """What messages call it."""
        return f"{self.first} with {self.second}"


@record()
class KeyframeValues:
    """A named state, by joint and actuator name, so that it outlives changes to the tree. The rest is at rest.

    If it `starts_moving`, a simulation has its velocities from the start.
    """

    name: str
    positions: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    velocities: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    controls: Mapping[str, float] = field(default_factory=dict)
    activations: Mapping[str, float] = field(default_factory=dict)
    time: float = 0.0
    source: Source = bookkeeping(NOWHERE)
    mocap_poses: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    starts_moving: bool = declare(False, formats="", label="initial velocity")


@record(eq=False)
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
    tendons: tuple[Tendon, ...] = declare((), formats="mjcf")
    couplings: tuple[Coupling, ...] = ()
    actuators: tuple[Actuator, ...] = declare((), formats="mjcf")
    keyframes: tuple[KeyframeValues, ...] = declare((), formats="mjcf")
    contact_pairs: tuple[ContactPair, ...] = declare((), formats="mjcf")
    excluded_contacts: tuple[tuple[str, str], ...] = ()
    options: Options = Options()
    findings: tuple[Finding, ...] = bookkeeping(())
    files: tuple[str, ...] = bookkeeping(())
    source: Source = bookkeeping(NOWHERE)
    made_up_names: frozenset[str] = bookkeeping(frozenset())
    sensors: tuple[Sensor, ...] = declare((), formats="mjcf", label="sensors of MJCF's kinds")
    cameras: tuple[Camera, ...] = declare((), formats="mjcf", label="cameras of MJCF's kind")
    inactive_cycles: tuple[Joint, ...] = declare((), formats="mjcf")
    inactive_couplings: tuple[Coupling, ...] = declare((), formats="mjcf")


def all_active(description: Description) -> Description:
    """Return the description with its inactive cycles and couplings after the others, and active."""
    joints, couplings = description.joints, description.couplings
    joints, couplings = joints + description.inactive_cycles, couplings + description.inactive_couplings
    return replace(description, joints=joints, couplings=couplings, inactive_cycles=(), inactive_couplings=())
