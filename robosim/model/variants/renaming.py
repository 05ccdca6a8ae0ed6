"""Other names for a description's elements, and the names that two descriptions share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from robosim.description import Description, Link
from robosim.description.names import Names

_Value = TypeVar("_Value")
_KINDS = ("link", "joint", "site", "tendon", "coupling", "actuator", "keyframe")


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
    return {element.name for kind in _KINDS for element in getattr(description, kind + "s")}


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

    d = description
    renamed = {link.name: new(link.name) for link in d.links}  # A contact filter may also name the world.
    return replace(
        d,
        links=tuple(with_shapes(link, new(link.name)) for link in d.links),
        world=with_shapes(d.world, d.world.name),
        joints=tuple(replace(j, name=new(j.name), parent=ref(j.parent), child=ref(j.child)) for j in d.joints),
        sites=tuple(replace(s, name=new(s.name), link=ref(s.link)) for s in d.sites),
        tendons=tuple(replace(t, name=new(t.name), joints=tuple(map(new, t.joints))) for t in d.tendons),
        couplings=tuple(
            replace(c, name=new(c.name), follower=new(c.follower), leader=ref(c.leader)) for c in d.couplings
        ),
        actuators=tuple(replace(a, name=new(a.name), joint=ref(a.joint), tendon=ref(a.tendon)) for a in d.actuators),
        keyframes=tuple(
            replace(
                k,
                name=new(k.name),
                positions=keyed(k.positions),
                velocities=keyed(k.velocities),
                controls=keyed(k.controls),
                activations=keyed(k.activations),
            )
            for k in d.keyframes
        ),
        contact_pairs=tuple(replace(p, first=new(p.first), second=new(p.second)) for p in d.contact_pairs),
        excluded_contacts=tuple((renamed.get(a, a), renamed.get(b, b)) for a, b in d.excluded_contacts),
        findings=tuple(replace(f, element=ref(f.element)) for f in d.findings),
        made_up_names=frozenset(map(new, d.made_up_names)),
    )


def shared_names(first: Description, second: Description) -> Iterator[tuple[str, str]]:
    """Yield the kind and name of everything that would be ambiguous in one description made of both."""
    for kind in _KINDS:
        taken = {element.name for element in getattr(first, kind + "s")}
        yield from ((kind, element.name) for element in getattr(second, kind + "s") if element.name in taken)
    # Only contact pairs refer to shapes by name, and URDF does not ask for unique ones.
    paired = {name for pair in first.contact_pairs + second.contact_pairs for name in (pair.first, pair.second)}
    ours, theirs = ({s.name for link in (d.world, *d.links) for s in link.collisions} for d in (first, second))
    yield from (("shape", name) for name in sorted(paired) if name in ours and name in theirs)
