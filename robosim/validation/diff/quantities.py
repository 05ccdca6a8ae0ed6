"""The groups of quantities that a comparison can be narrowed to."""

from collections.abc import Iterable

from robosim.description import Joint, Link, Options, Site
from robosim.description.phrases import suggestion
from robosim.formats.text_files import InputError
from robosim.schema import declarations

_DECLARED = [field.group for kind in (Joint, Link, Site, Options) for field in declarations(kind) if field.group]
_OTHERS = ("name", "collision", "visual", "contact", "mimic", "tendon", "cycle", "actuator", "sensor", "camera")
_ON_REQUEST = ("color", "keyframe")  # They change neither motion nor readings.
_WIDER = {
    "all": tuple(dict.fromkeys((*_DECLARED, *_OTHERS))),
    "limits": ("range", "effort", "velocity", "acceleration", "deceleration", "jerk"),
    "inertial": ("mass", "center-of-mass", "inertia"),
    "shapes": ("collision", "visual"),
}


def groups_named(selectors: str | Iterable[str]) -> frozenset[str]:
    """Return the groups that some names stand for. Commas may separate them."""
    known = _WIDER | {group: (group,) for group in _WIDER["all"] + _ON_REQUEST}
    groups: set[str] = set()
    for word in ",".join([selectors] if isinstance(selectors, str) else selectors).replace(",", " ").split():
        name = word.lower().replace("_", "-").replace("centre", "center").replace("colour", "color")
        members = known.get(name) or known.get(name.removesuffix("s")) or known.get(f"{name}s" * (len(name) > 3))
        if members is None:
            guess = suggestion(name, known, "")
            raise InputError(
                f"no quantity is called {word!r}; {guess}{' ' * bool(guess)}choose from {', '.join(known)}"
            )
        groups.update(members)
    return frozenset(groups)
