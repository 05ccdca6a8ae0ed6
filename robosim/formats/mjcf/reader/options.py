"""The <option> element and its flags."""

from dataclasses import replace

from robosim.description import ContactPair, Description, Link, Options, codes
from robosim.description.document import MJCF_TIMESTEP
from robosim.description.drives import UNBOUNDED
from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.formats.mjcf.attributes import read_attributes
from robosim.formats.mjcf.reader.merging import last_wins
from robosim.formats.mjcf.reader.softness import constraint_model_of
from robosim.formats.xml.fields import ZEROS, Fields
from robosim.geometry.shapes import SOLIMP, SOLREF, Surface

_CONSTRAINTS = {"contact": "contacts", "limit": "limits", "frictionloss": "friction", "equality": "equalities"}
_FLAGS = (
    *_CONSTRAINTS,
    "constraint",
    "gravity",
    "filterparent",
    "passive",
    "spring",
    "damper",
    "actuation",
    "clampctrl",
    "refsafe",
    "eulerdamp",
)


def with_attached(own: list[Node], attached: list[Node], merges: bool, findings: list[Finding]) -> list[Node]:
    """Return a model's <option>s, joined by those of a model that it attaches if its compiler `merges` them."""
    ours, theirs, fields = last_wins("option", own), last_wins("option", attached), Fields([])
    for name in ("gravity", "density", "viscosity", *["timestep"] * (not merges)):
        values = [fields.sequence(option, name) for option in (ours, theirs)]
        if all(values) and values[0] != values[1]:
            message = f"the {name} of an attached model gives way to that of the model which attaches it"
            findings.append(codes.IGNORED_ELEMENT.at(theirs.source_of(name), message, "make the two the same"))
    if not merges or not attached:
        return own
    both = last_wins("option", (*attached, *own))
    if steps := [option for option in (ours, theirs) if "timestep" in option.attributes]:
        both.attributes["timestep"] = min(steps, key=lambda o: fields.number(o, "timestep")).attributes["timestep"]
    groups = (option.attributes.get("actuatorgroupdisable", "") for option in (ours, theirs))
    both.attributes["actuatorgroupdisable"] = " ".join(groups)
    switched_off = {name: "disable" for options in (own, attached) for name in _flags_off(options, Fields(findings))}
    both.children = [Node("flag", switched_off, both.source, [])]
    return [both]


def disabled_actuator_groups(nodes: list[Node], findings: list[Finding]) -> set[float]:
    """Return the groups whose actuators the <option>s switch off."""
    return set(Fields(findings).sequence(last_wins("option", nodes), "actuatorgroupdisable"))


def timestep_of(nodes: list[Node]) -> float:
    """Return the time step of the <option>s, whose faults `with_options` reports."""
    return Fields([]).number(last_wins("option", nodes), "timestep", MJCF_TIMESTEP)


def with_options(
    description: Description, nodes: list[Node], roots: list[Node], findings: list[Finding]
) -> Description:
    """Return the description with its options set, and without what its flags switch off."""
    fields = Fields(findings)
    option, off = last_wins("option", nodes), _flags_off(nodes, fields)
    if (timestep := fields.number(option, "timestep", MJCF_TIMESTEP)) <= 0:
        fields.refuse(option, "timestep", "is not positive", "give the step in seconds, such as 0.001")
    gravity = fields.triple(option, "gravity") if "gravity" in option.attributes else None
    is_euler = option.attributes.get("integrator", "Euler") == "Euler"
    options = Options(
        timestep,
        ZEROS if "gravity" in off else gravity,
        frozenset(word for flag, word in _CONSTRAINTS.items() if off & {flag, "constraint"}),
        filters_parent_contacts="filterparent" not in off,
        bounds_time_constants="refsafe" not in off,
        implicit_damping="all" if not is_euler else "none" if "eulerdamp" in off else "joints",
        **read_attributes(Options, option, fields),
    )
    if options.impratio <= 0:
        fields.refuse(option, "impratio", "is not positive", "write 1, or more for friction that creeps less")
    model, source = constraint_model_of(roots, fields)
    options = replace(options, constraint_model=model, constraint_model_source=source)
    options = replace(options, density=max(options.density, 0.0), viscosity=max(options.viscosity, 0.0))
    options = replace(options, noslip_iterations=max(options.noslip_iterations, 0))
    flags = last_wins("flag", (flag for node in nodes for flag in node.find_all("flag")))
    if fields.choice(flags, "override", ("enable", "disable"), "disable") == "enable":
        description = _overridden(description, option, fields)
    if "passive" in off or off >= {"spring", "damper"}:
        options = replace(options, density=0.0, viscosity=0.0, wind=ZEROS)
    return _without(replace(description, options=options), off)


def _overridden(description: Description, option: Node, fields: Fields) -> Description:
    """Give every contact the option's values. The margins of two shapes add up."""
    sliding, _, spin, roll, _ = fields.numbers(option, "o_friction", (1, 1, 0.005, 1e-4, 1e-4), fewest=1)
    solref = tuple(fields.numbers(option, "o_solref", SOLREF, fewest=1))
    solimp = tuple(fields.numbers(option, "o_solimp", SOLIMP, fewest=1))
    margin = fields.number(option, "o_margin")

    def overridden(surface: Surface, share: float) -> Surface:
        return replace(surface, friction=(sliding, spin, roll), solref=solref, solimp=solimp, margin=share * margin)

    def on_link(link: Link) -> Link:
        return replace(link, collisions=tuple(replace(s, surface=overridden(s.surface, 0.5)) for s in link.collisions))

    pairs = (ContactPair(p.first, p.second, overridden(p.surface, 1.0), p.source) for p in description.contact_pairs)
    links, world = tuple(map(on_link, description.links)), on_link(description.world)
    return replace(description, links=links, world=world, contact_pairs=tuple(pairs))


def _flags_off(options: list[Node], fields: Fields) -> set[str]:
    flags = last_wins("flag", (flag for option in options for flag in option.find_all("flag")))
    return {flag for flag in _FLAGS if fields.choice(flags, flag, ("enable", "disable"), "enable") == "disable"}


def _without(description: Description, off: set[str]) -> Description:
    joints, tendons, actuators = description.joints, description.tendons, description.actuators
    if off & {"passive", "spring"}:
        joints = tuple(replace(joint, stiffness=0.0) for joint in joints)
        tendons = tuple(replace(tendon, stiffness=0.0) for tendon in tendons)
    if off & {"passive", "damper"}:
        joints = tuple(replace(joint, damping=0.0) for joint in joints)
        tendons = tuple(replace(tendon, damping=0.0) for tendon in tendons)
    if "passive" in off or off >= {"spring", "damper"}:
        description = replace(description, links=tuple(replace(k, gravity_compensation=0.0) for k in description.links))
    if "actuation" in off:
        joints = tuple(replace(j, actuator_range=(0.0, 0.0)) if j.compensates_by_actuator else j for j in joints)
        actuators = tuple(actuator.switched_off() for actuator in actuators)
    if "clampctrl" in off:
        actuators = tuple(replace(actuator, control_range=UNBOUNDED) for actuator in actuators)
    return replace(description, joints=joints, tendons=tendons, actuators=actuators)
