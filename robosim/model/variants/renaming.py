"""Other names for a description's elements."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from robosim.description import Coupling, Description, Joint, Link, Reference, Tendon
from robosim.geometry import Shape

_Value = TypeVar("_Value")


def with_prefix(description: Description, prefix: str) -> Description:
    """Return the description with `prefix` before every name."""
    return renamed(description, lambda name: prefix + name)


def renamed(description: Description, new: Callable[[str], str], links: Mapping[str, str] | None = None) -> Description:
    """Return the description with every name changed, and every reference to one. `links` overrule `new`."""

    def on(name: str | None) -> str | None:
        return None if name is None else link_names.get(name, name)

    def ref(name: str | None) -> str | None:
        return None if name is None else new(name)

    def keyed(values: Mapping[str, _Value]) -> dict[str, _Value]:
        return {new(name): value for name, value in values.items()}

    def with_shapes(link: Link, name: str) -> Link:
        return replace(
            link, name=name, visuals=tuple(map(shape, link.visuals)), collisions=tuple(map(shape, link.collisions))
        )

    def shape(s: Shape) -> Shape:
        frame = s.surface.friction_frame
        return replace(
            s, name=ref(s.name), surface=replace(s.surface, friction_frame=on(frame)) if frame else s.surface
        )

    def joint(j: Joint) -> Joint:
        return replace(j, name=new(j.name), parent=on(j.parent), child=on(j.child))

    def coupling(c: Coupling) -> Coupling:
        return replace(c, name=new(c.name), follower=new(c.follower), leader=ref(c.leader))

    def tendon(t: Tendon) -> Tendon:
        path = tuple(point._replace(site=ref(point.site), shape=ref(point.shape)) for point in t.path)
        return replace(t, name=new(t.name), joints=tuple(map(new, t.joints)), path=path)

    def place(end: Reference | None) -> Reference | None:
        return end and end._replace(name=link_names.get(end.name, end.name) if end.is_link else new(end.name))

    d = description
    # A contact filter or a sensor may also name the world.
    link_names = {link.name: new(link.name) for link in d.links} | dict(links or {})
    return replace(
        d,
        links=tuple(with_shapes(link, link_names[link.name]) for link in d.links),
        world=with_shapes(d.world, d.world.name),
        joints=tuple(map(joint, d.joints)),
        inactive_cycles=tuple(map(joint, d.inactive_cycles)),
        sites=tuple(replace(s, name=new(s.name), link=on(s.link)) for s in d.sites),
        cameras=tuple(replace(c, name=new(c.name), link=on(c.link), target=on(c.target)) for c in d.cameras),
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
                link=a.link and on(a.link),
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
        excluded_contacts=tuple((link_names.get(a, a), link_names.get(b, b)) for a, b in d.excluded_contacts),
        # One that stays the same object is not warned of again.
        findings=tuple(f if ref(f.element) == f.element else replace(f, element=ref(f.element)) for f in d.findings),
        made_up_names=frozenset(map(new, d.made_up_names)),
    )
