"""Other names for a description's elements, and the names that two descriptions share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from robosim.description import Coupling, Description, Joint, Link, Reference, Tendon
from robosim.description.document import all_active
from robosim.description.names import Names
from robosim.description.references import names_in, references_of

_Value = TypeVar("_Value")
_KINDS = ("link", "joint", "site", "tendon", "coupling", "actuator", "keyframe", "sensor", "camera")


def with_prefix(description: Description, prefix: str) -> Description:
    """Return the description with `prefix` before every name."""
    return _renamed(description, lambda name: prefix + name)


def set_apart(guest: Description, host: Description, prefix: str) -> Description:
    """Return the guest with `prefix` before every name, and a number after each made-up one that the host has too."""
    guest = with_prefix(guest, prefix)
    names = Names(_all_names(host) | _all_names(guest))
    clashing = {name for _, name in shared_names(host, guest)} & guest.made_up_names
    fresh = {name: names.fresh(name) for name in sorted(clashing)}
    return _renamed(guest, lambda name: fresh.get(name, name)) if fresh else guest


def _all_names(description: Description) -> set[str]:
    return {element.name for kind in _KINDS for element in getattr(all_active(description), kind + "s")}


def _renamed(description: Description, new: Callable[[str], str]) -> Description:
    """Return the description with every name changed, and every reference to one."""

    def ref(name: str | None) -> str | None:
        return None if name is None else new(name)

    def keyed(values: Mapping[str, _Value]) -> dict[str, _Value]:
        return {new(name): value for name, value in values.items()}

    def with_shapes(link: Link, name: str) -> Link:
        visuals, collisions = (
            tuple(replace(s, name=ref(s.name)) for s in some) for some in (link.visuals, link.collisions)
        )
        return replace(link, name=name, visuals=visuals, collisions=collisions)

    def joint(j: Joint) -> Joint:
        return replace(j, name=new(j.name), parent=ref(j.parent), child=ref(j.child))

    def coupling(c: Coupling) -> Coupling:
        return replace(c, name=new(c.name), follower=new(c.follower), leader=ref(c.leader))

    def tendon(t: Tendon) -> Tendon:
        path = tuple(point._replace(site=ref(point.site), shape=ref(point.shape)) for point in t.path)
        return replace(t, name=new(t.name), joints=tuple(map(new, t.joints)), path=path)

    def place(end: Reference | None) -> Reference | None:
        is_link = end is not None and end.kind in ("link", "inertial")
        return end and end._replace(name=renamed.get(end.name, end.name) if is_link else new(end.name))

    d = description
    renamed = {link.name: new(link.name) for link in d.links}  # A contact filter or a sensor may also name the world.
    return replace(
        d,
        links=tuple(with_shapes(link, new(link.name)) for link in d.links),
        world=with_shapes(d.world, d.world.name),
        joints=tuple(map(joint, d.joints)),
        inactive_cycles=tuple(map(joint, d.inactive_cycles)),
        sites=tuple(replace(s, name=new(s.name), link=ref(s.link)) for s in d.sites),
        cameras=tuple(replace(c, name=new(c.name), link=ref(c.link), target=ref(c.target)) for c in d.cameras),
        sensors=tuple(
            replace(s, name=new(s.name), subject=place(s.subject), reference=place(s.reference)) for s in d.sensors
        ),
        tendons=tuple(map(tendon, d.tendons)),
        couplings=tuple(map(coupling, d.couplings)),
        inactive_couplings=tuple(map(coupling, d.inactive_couplings)),
        actuators=tuple(
            replace(
                a,
                name=new(a.name),
                joint=ref(a.joint),
                tendon=ref(a.tendon),
                site=ref(a.site),
                reference_site=ref(a.reference_site),
            )
            for a in d.actuators
        ),
        keyframes=tuple(
            replace(
                k,
                name=new(k.name),
                positions=keyed(k.positions),
                velocities=keyed(k.velocities),
                controls=keyed(k.controls),
                activations=keyed(k.activations),
                mocap_poses=keyed(k.mocap_poses),
            )
            for k in d.keyframes
        ),
        contact_pairs=tuple(replace(p, first=new(p.first), second=new(p.second)) for p in d.contact_pairs),
        excluded_contacts=tuple((renamed.get(a, a), renamed.get(b, b)) for a, b in d.excluded_contacts),
        # One that stays the same object is not warned of again.
        findings=tuple(f if ref(f.element) == f.element else replace(f, element=ref(f.element)) for f in d.findings),
        made_up_names=frozenset(map(new, d.made_up_names)),
    )


def shared_names(first: Description, second: Description) -> Iterator[tuple[str, str]]:
    """Yield the kind and name of everything that would be ambiguous in one description made of both."""
    first, second = all_active(first), all_active(second)
    for kind in _KINDS:
        taken = {element.name for element in getattr(first, kind + "s")}
        yield from ((kind, element.name) for element in getattr(second, kind + "s") if element.name in taken)
    # URDF does not ask for unique names of shapes, so only those that something refers to count.
    groups = [group for d in (first, second) for group in (d.contact_pairs, d.tendons, d.sensors)]
    users: list[Any] = [user for group in groups for user in group]
    used = {name for user in users for kind, name in references_of(user) if kind == "shape"}
    ours, theirs = (names_in(description)["shape"] for description in (first, second))
    yield from (("shape", name) for name in sorted(used & ours & theirs))
