"""Between lanes and single worlds: for work that branches on the state, and for ordinary arrays."""

from collections.abc import Sequence
from typing import Any, TypeVar, cast

from robosim.kernels.language.arithmetic import minimum
from robosim.kernels.language.declarations import ONE_WORLD, WORD, Lanes, Mask, Real, Record, Table, formula, item_of
from robosim.kernels.language.memory import Reference, Span, map_numbers
from robosim.kernels.language.symbols import FLOAT, INTEGER, Element, Symbol, code_of, type_for

T = TypeVar("T")

BLOCK = 4


@formula
def lane_count(record: Record) -> int:
    """Return how many worlds a record holds."""
    return cast(Reference, record)._lanes.width


@formula
def is_single_precision(record: Record) -> bool:
    return cast(Reference, record)._lanes.itemsize < WORD


@formula
def any_lane(mask: Any) -> bool:
    """Return whether the mask holds in at least one world."""
    return cast(bool, _bits(mask) != 0 if _is_in_lanes(mask) else mask)


@formula
def only(record: Record, lane: int) -> Mask:
    """Return the mask that holds in just this lane of a record's worlds."""
    held = cast(Reference, record)
    if (width := held._lanes.width) == 1:
        return True
    chosen = f"trunc i64 {code_of(1 << lane, INTEGER)} to i{width}"
    mask = type_for(Element.MASK, held._lanes)
    return cast(
        Mask, held._address.computed(mask, f"bitcast i{width} {held._address.builder.compute(chosen)} to {mask.text}")
    )


@formula
def pick(lanes: T, lane: int) -> T:
    """Return one world's real, mask or value."""

    def extract(number: Any) -> Any:
        if not _is_in_lanes(number):
            return number
        index = lane & (number.type.lanes.width - 1)  # Knowing that it is in range, LLVM loads just this lane.
        if number.type.element is Element.MASK:
            return (_bits(number) >> index) & 1 != 0
        one = number.computed(FLOAT, f"extractelement {number.operand}, i64 {code_of(index, INTEGER)}")
        return one if number.type.lanes.itemsize == WORD else one.computed(FLOAT, f"fpext float {one.code} to double")

    return cast(T, map_numbers(extract, lanes))


@formula
def read_lanes(array: Table[float], index: int, stride: int, worlds: int) -> Real:
    """Return `array[index + lane * stride]`. Lanes past `worlds` repeat the last one."""
    lanes = cast(Span, array).lanes
    numbers: list[Any] = [array[at] for at in _indices(lanes, index, stride, worlds)]
    if lanes == ONE_WORLD:
        return cast(Real, numbers[0])
    builder, code, doubles = numbers[0].builder, "poison", f"<{lanes.width} x double>"
    for lane, number in enumerate(numbers):
        code = builder.compute(f"insertelement {doubles} {code}, {number.operand}, i32 {lane}")
    real = type_for(Element.REAL, lanes)
    code = code if real.text == doubles else builder.compute(f"fptrunc {doubles} {code} to {real.text}")
    return cast(Real, Symbol(builder, real, code))


@formula
def write_lanes(array: Table[float], index: int, stride: int, worlds: int, value: Real) -> None:
    """Undo `read_lanes`."""
    for lane, at in enumerate(_indices(cast(Span, array).lanes, index, stride, worlds)):
        array[at] = pick(value, lane)


@formula
def read_block(array: Table[float], index: int, stride: int, worlds: int) -> tuple[Real, ...]:
    """Do `read_lanes` for `BLOCK` indices in a row, in a third of the time."""
    whole = cast(Span, array)
    if whole.lanes.width < BLOCK:
        return tuple(read_lanes(array, index + offset, stride, worlds) for offset in range(BLOCK))
    rows = [_block_at(whole, at)[0] for at in _indices(whole.lanes, index, stride, worlds)]
    real = type_for(Element.REAL, whole.lanes)
    columns = _transposed([_joined(rows[start::BLOCK]) for start in range(BLOCK)])
    return tuple(cast(Real, Symbol(column.builder, real, _converted(column, real.text))) for column in columns)


@formula
def write_block(array: Table[float], index: int, stride: int, worlds: int, values: tuple[Any, ...]) -> None:
    """Undo `read_block`. Lanes past `worlds` are written first, so that the last world's own overwrites them."""
    whole = cast(Span, array)
    if whole.lanes.width < BLOCK:
        for offset, value in enumerate(values):
            write_lanes(array, index + offset, stride, worlds, value)
        return
    doubles = type_for(Element.REAL, Lanes(whole.lanes.width))
    rows = _transposed([Symbol(value.builder, doubles, _converted(value, doubles.text)) for value in values])
    for lane, at in reversed(list(enumerate(_indices(whole.lanes, index, stride, worlds)))):
        row, start = rows[lane % BLOCK], lane - lane % BLOCK
        _block_at(whole, at)[0] = _shuffled(row, row, range(start, start + BLOCK))


def _block_at(array: Span, index: int) -> Span:
    return Span(item_of(Real), Lanes(BLOCK), array.address_of(index, BLOCK), 1)


def _converted(vector: Symbol, text: str) -> str:
    if vector.type.text == text:
        return vector.code
    return vector.builder.compute(f"{'fpext' if 'double' in text else 'fptrunc'} {vector.operand} to {text}")


def _shuffled(first: Symbol, second: Symbol, picks: Sequence[int]) -> Symbol:
    mask = f"<{len(picks)} x i32> <{', '.join(f'i32 {index}' for index in picks)}>"
    doubles = type_for(Element.REAL, Lanes(len(picks)))
    return first.computed(doubles, f"shufflevector {first.operand}, {second.operand}, {mask}")


def _joined(vectors: list[Symbol]) -> Symbol:
    if not (half := len(vectors) // 2):
        return vectors[0]
    return _shuffled(_joined(vectors[:half]), _joined(vectors[half:]), range(BLOCK * len(vectors)))


def _transposed(rows: list[Symbol]) -> list[Symbol]:
    """Transpose each of the 4×4 blocks that lie side by side in four vectors: swap single entries, and then pairs."""
    width = rows[0].type.lanes.width
    for first, size in ((0, 1), (2, 1), (0, 2), (1, 2)):
        pair = rows[first], rows[first + size]
        rows[first] = _shuffled(*pair, [width + k - size if k & size else k for k in range(width)])
        rows[first + size] = _shuffled(*pair, [width + k if k & size else k + size for k in range(width)])
    return rows


@formula
def prefetch(array: Table[float], index: int) -> None:
    """Ask for the memory at an index, which will soon be written. Any index is safe."""
    if isinstance(address := cast(Span, array).address + index * WORD, Symbol):
        for_reading, second_level, of_data = ("i32", "0"), ("i32", "2"), ("i32", "1")
        address.builder.call("void", "@llvm.prefetch.p0", ("ptr", address.code), for_reading, second_level, of_data)


def _is_in_lanes(number: Any) -> bool:
    return isinstance(number, Symbol) and number.type.lanes != ONE_WORLD


def _bits(mask: Symbol) -> Symbol:
    width = mask.type.lanes.width
    bits = mask.builder.compute(
        f"bitcast <{width} x i1> {code_of(mask, type_for(Element.MASK, mask.type.lanes))} to i{width}"
    )
    return mask.computed(INTEGER, f"zext i{width} {bits} to i64")


def _indices(lanes: Lanes, index: int, stride: int, worlds: int) -> list[Any]:
    return [index + (minimum(lane, worlds - 1) if lane else 0) * stride for lane in range(lanes.width)]
