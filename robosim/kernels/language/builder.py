"""One function in LLVM's text, written block by block."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

# Without the C library, LLVM turns no loop into a call of memset or memcpy.
_ATTRIBUTES = 'nounwind "no-builtins"'


@dataclass(slots=True)
class Block:
    label: str
    lines: list[str] = field(default_factory=list)
    terminator: str = "unreachable"


class Builder:
    """Instructions go to the end of `block`."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.declarations: dict[str, None] = {}
        self._numbers, self._alias_tags = count(), dict[str, int]()
        self.block = self.new_block()

    def new_block(self) -> Block:
        self.blocks.append(Block(f"b{next(self._numbers)}"))
        return self.blocks[-1]

    def new_name(self) -> str:
        return f"%v{next(self._numbers)}"

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def compute(self, instruction: str) -> str:
        """Add an instruction that has a result, and return its name."""
        self.block.lines.append(f"{(name := self.new_name())} = {instruction}")
        return name

    def call(self, result: str, callee: str, *arguments: tuple[str, str]) -> str:
        """Call an address or an @-name with pairs of a type and a value."""
        if callee[0] == "@":
            self.declarations[f"declare {result} {callee}({', '.join(type_ for type_, _ in arguments)})"] = None
        instruction = f"call {result} {callee}({', '.join(map(' '.join, arguments))})"
        if result != "void":
            return self.compute(instruction)
        self.do(instruction)
        return ""

    def branch(self, condition: str, hint: str = "") -> tuple[Block, Block]:
        """End the block, and return those in which it goes on if the condition holds, and if not."""
        taken, other = self.new_block(), self.new_block()
        self.block.terminator = f"br i1 {condition}, label %{taken.label}, label %{other.label}{hint}"
        return taken, other

    @contextmanager
    def rarely_if(self, condition: str) -> Iterator[None]:
        self.block, after = self.branch(condition, ', !prof !{!"branch_weights", i32 1, i32 100000}')
        yield
        self.block.terminator, self.block = f"br label %{after.label}", after

    def string(self, text: str) -> str:
        name, data = f"@s{next(self._numbers)}", text.encode() + b"\0"
        escaped = "".join(f"\\{byte:02x}" for byte in data)
        self.declarations[f'{name} = private constant [{len(data)} x i8] c"{escaped}"'] = None
        return name

    def alias_tag(self, family: str) -> str:
        """Return what tells LLVM that a load or store never overlaps one of another family."""
        return f"!tbaa !{self._alias_tags.setdefault(family, len(self._alias_tags) + 1)}"

    def module(self, header: str) -> str:
        lines = [f"define {header} {_ATTRIBUTES} {{"]
        for block in self.blocks:
            lines += f"{block.label}:", *block.lines, block.terminator
        lines += "}", *self.declarations, '!0 = !{!"kernel"}'
        for family, number in self._alias_tags.items():
            node = f'!{{!"{family}", !0, i64 0}}'
            lines.append(f"!{number} = !{{{node}, {node}, i64 0}}")
        return "\n".join(lines)
