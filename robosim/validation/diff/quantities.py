"""The groups of quantities that a comparison can be narrowed to."""

from collections.abc import Iterable

from robosim.description.phrases import suggestion
from robosim.formats.text_files import InputError

# Each group, and how the quantities in it begin. Those of mimics, tendons, cycles and actuators go by their kind.
_BEGINNINGS = {
    "structure": ("exists", "type"),
    "name": ("name",),
    "range": ("lower limit", "upper limit"),
    **{rate: (f"{rate} limit",) for rate in ("effort", "velocity", "acceleration", "deceleration", "jerk")},
    **{word: (word,) for word in ("damping", "friction", "armature")},
    "spring": ("stiffness", "spring"),
    "mass": ("mass", "total mass"),
    "center-of-mass": ("centre of mass",),
    "inertia": ("inertia",),
    "pose": ("position", "quaternion", "rest position"),
    **{role: (f"{role} shapes",) for role in ("collision", "visual")},
}
_KINDS = ("mimic", "tendon", "cycle", "actuator")
_WIDER = {
    "all": (*_BEGINNINGS, *_KINDS),
    "limits": ("range", "effort", "velocity", "acceleration", "deceleration", "jerk"),
    "inertial": ("mass", "center-of-mass", "inertia"),
    "shapes": ("collision", "visual"),
}


def group_of(kind: str, quantity: str) -> str:
    """Return the group of a difference."""
    return kind if kind in _KINDS else next(name for name, starts in _BEGINNINGS.items() if quantity.startswith(starts))


def groups_named(selectors: str | Iterable[str]) -> frozenset[str]:
    """Return the groups that some names stand for. Commas may separate them."""
    known = _WIDER | {group: (group,) for group in _WIDER["all"]}
    groups: set[str] = set()
    for word in ",".join([selectors] if isinstance(selectors, str) else selectors).replace(",", " ").split():
        name = word.lower().replace("_", "-").replace("centre", "center")
        members = known.get(name) or known.get(name.removesuffix("s")) or known.get(f"{name}s" * (len(name) > 3))
        if members is None:
            guess = suggestion(name, known, "")
            raise InputError(
                f"no quantity is called {word!r}; {guess}{' ' * bool(guess)}choose from {', '.join(known)}"
            )
        groups.update(members)
    return frozenset(groups)
