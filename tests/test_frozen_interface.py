"""The public names and signatures change only on purpose.

After adding one, `python tests/test_frozen_interface.py` rewrites the list. No line may go or need more than it did.
"""

import inspect
from enum import Enum
from pathlib import Path

import robosim

FROZEN = Path(__file__).parent / "samples" / "interface.txt"


def signature_of(thing):
    """Annotations are left out: they name private modules, and are spelt differently by each NumPy."""
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Enum)):
        return ""
    if inspect.isclass(thing) and issubclass(thing, Exception) and not inspect.isfunction(thing.__init__):
        return ""
    parameters = inspect.signature(thing).parameters.values()
    bare = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    return " ".join(str(bare).split())


def interface():
    for module in (robosim, robosim.control, robosim.constraints, robosim.envs):
        for name in sorted(module.__all__):
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path + signature_of(thing)
            ours = [vars(kind) for kind in getattr(thing, "__mro__", ()) if kind.__module__.startswith("robosim")]
            members = {member for names in ours for member in (*names, *names.get("__annotations__", ()))}
            for member in sorted(member for member in members if not member.startswith("_")):
                value = getattr(thing, member, None)
                yield f"{path}.{member}{signature_of(value) if inspect.isroutine(value) else ''}"


def test_the_public_names_and_signatures_are_the_frozen_ones():
    assert list(interface()) == FROZEN.read_text("utf-8").splitlines(), __doc__


if __name__ == "__main__":
    FROZEN.write_text("\n".join(interface()) + "\n", "utf-8")
