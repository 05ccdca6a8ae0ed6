"""What makes a write raise where it would otherwise do nothing."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray


def _rebinding(in_place: Callable[..., Any], anew: Callable[..., Any]) -> Callable[..., Any]:
    return lambda array, other: (in_place if array.flags.writeable else anew)(array, other)


class _ReadOnlyCopy(np.ndarray[Any, np.dtype[Any]]):
    """As with a tuple, `+=` makes a new one, so that `body.linear_velocity += change` reaches the setter."""

    __iadd__ = _rebinding(np.ndarray.__iadd__, np.add)
    __isub__ = _rebinding(np.ndarray.__isub__, np.subtract)
    __imul__ = _rebinding(np.ndarray.__imul__, np.multiply)
    __itruediv__ = _rebinding(np.ndarray.__itruediv__, np.divide)
    __ifloordiv__ = _rebinding(np.ndarray.__ifloordiv__, np.floor_divide)
    __imod__ = _rebinding(np.ndarray.__imod__, np.mod)
    __ipow__ = _rebinding(np.ndarray.__ipow__, np.power)
    __imatmul__ = _rebinding(np.ndarray.__imatmul__, np.matmul)
    __iand__ = _rebinding(np.ndarray.__iand__, np.bitwise_and)
    __ior__ = _rebinding(np.ndarray.__ior__, np.bitwise_or)
    __ixor__ = _rebinding(np.ndarray.__ixor__, np.bitwise_xor)

    def __array_wrap__(self, array: Any, *_: object, **__: object) -> Any:
        return array if array.ndim else array[()]  # What is computed from it is a plain array.

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def read_only(values: ArrayLike) -> NDArray[Any]:
    """Return a copy for a property to give out: writing into it could never reach what it was copied from."""
    array = np.array(values)
    array.setflags(write=False)
    return array.view(_ReadOnlyCopy)


class Sealed:
    """Takes no assignment to a public name but through a property. A user's subclass keeps its own attributes."""

    def __setattr__(self, name: str, value: object) -> None:
        kind = type(self)
        if name[0] != "_" and kind.__module__.startswith("robosim.") and type(getattr(kind, name, 0)) is not property:
            raise AttributeError(f"a {kind.__name__} has no {name} to set; its options are fixed when it is made")
        super().__setattr__(name, value)


class CalledOtherwise:
    """Stands under another simulator's name for something, and points to ours. Unlike `Sealed`, it slows nothing."""

    def __init__(self, ours: str) -> None:
        self._ours = ours

    def __set_name__(self, owner: type, name: str) -> None:
        self._message = f"a {owner.__name__} has no {name}; write {self._ours}"

    def __get__(self, instance: object, owner: type) -> "CalledOtherwise":
        if instance is None:
            return self
        raise AttributeError(self._message)

    def __set__(self, instance: object, value: object) -> NoReturn:
        raise AttributeError(self._message)
