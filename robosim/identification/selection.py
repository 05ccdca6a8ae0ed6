"""What the `fit` and `links` of `identify` ask for."""

from collections.abc import Iterable, Sequence

from robosim.description import Link
from robosim.description.phrases import listed
from robosim.diagnostics import unknown_name
from robosim.robot import Robot
from robosim.tables.pools import BLANK
from robosim.tables.tree import tree_of

LOSSES = ("damping", "friction", "armature")
CENTER = ("center_x", "center_y", "center_z")
OF_MASSES = ("inertia", "mass", "center", *CENTER)
OF_ACTUATORS = ("kp", "kv", "strength", "delay")
OF_CONTACTS = ("contact_friction", "restitution", "contact_stiffness", "contact_damping")
OF_EFFORTS = ("offset", "transmission")
_KINDS = (*OF_MASSES, *LOSSES, *OF_ACTUATORS, *OF_CONTACTS, *OF_EFFORTS, "all")


class Selection:
    """Whole `kinds` of parameters, and those that are `named` singly, as pairs of a name and a kind.

    The default and "all" are `without` some kinds.
    """

    def __init__(
        self, robot: Robot, fit: Iterable[str] | None, links: Iterable[str] | None, without: Iterable[str] = ()
    ) -> None:
        self._robot, self._is_default, self._without = robot, fit is None, {*_words(without)}
        words = [word.rpartition(".") for word in _words(fit or ())]
        for kind in (*(kind for _, _, kind in words), *self._without):
            if kind.lower() not in _KINDS:
                raise unknown_name("kind of parameter", kind, _KINDS)
        self.kinds = {kind.lower() for name, _, kind in words if not name}
        self.named = list(dict.fromkeys((name, kind.lower()) for name, _, kind in words if name))
        self._stated = {kind.lower() for _, _, kind in words}
        for name, kind in self.named:
            _check_owner(robot, name, kind)
        self.names_links, self.links = links is not None, fitted_links(robot, links)
        if self.names_links and not self._is_default and self.kinds.isdisjoint((*OF_MASSES, "all")):
            raise ValueError("links says whose inertia is fitted, but 'inertia' is not among the kinds to fit")

    def asked(self, kinds: Sequence[str]) -> list[str]:
        """Return those of these kinds that were asked for, whole or singly."""
        return [kind for kind in kinds if kind in self._stated]

    def complete(self, usual: Iterable[str], others: Iterable[str]) -> None:
        """Say what the default, and what "all", means for this log."""
        is_all = "all" in self.kinds
        self.kinds |= {*(usual if is_all or self._is_default else ()), *(others if is_all else ())} - self._without

    def owners(self, kind: str, usual: Iterable[str]) -> list[str]:
        """Return the names for which a kind is fitted. Asked for whole, it stands for the `usual` ones."""
        named = [name for name, own in self.named if own == kind]
        return list(dict.fromkeys([*(usual if kind in self.kinds else ()), *named]))

    def masses(self) -> list[tuple[str, str]]:
        """Return the masses and centres that are fitted, as pairs of a link's name and a kind."""
        usual, parts = [link.name for link in self.links], {"inertia": ("mass", *CENTER), "center": CENTER}
        pairs = {(n, part) for kind in OF_MASSES for n in self.owners(kind, usual) for part in parts.get(kind, (kind,))}
        return [pair for link in self._robot.links for kind in parts["inertia"] if (pair := (link.name, kind)) in pairs]


def _words(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _check_owner(robot: Robot, name: str, kind: str) -> None:
    if kind in OF_MASSES:
        fitted_links(robot, name)
    elif kind in OF_ACTUATORS:
        robot.actuator(name)
    elif kind in OF_CONTACTS:
        if not robot.link(name).collisions:
            raise ValueError(f"link {name!r} has no collision shapes, and so no {kind}")
    elif kind in ("transmission", "all"):
        raise ValueError(f"{kind!r} is fitted for the whole robot; leave out {name + '.'!r}")
    elif kind == "friction" and name in robot.shape.link_names and name not in robot.shape.joint_names:
        raise ValueError(f"{name!r} is a link, and 'friction' is a joint's; fit '{name}.contact_friction'")
    elif (joint := robot.joint(name)).nv != 1:
        raise ValueError(f"{kind} is fitted for revolute and prismatic joints, and {name!r} is {joint.type.value}")


def fitted_links(robot: Robot, names: Iterable[str] | None) -> list[Link]:
    """Links that are fixed to each other cannot be told apart, so by default the heaviest stands for them all."""
    body_of = tree_of(robot, None).body_of_link
    if names is None:
        heaviest: dict[int, Link] = {}
        for link in robot.links:
            if body_of[link.index] != BLANK and not link.is_filler:
                heaviest[body_of[link.index]] = max(heaviest.get(body_of[link.index], link), link, key=lambda k: k.mass)
        return list(heaviest.values())
    links = [robot.link(name) for name in dict.fromkeys([names] if isinstance(names, str) else names)]
    if fixed := [link.name for link in links if body_of[link.index] == BLANK]:
        raise ValueError(f"no joint moves {listed(fixed)}, so no log can show its inertia")
    return links
