"""Every stage, generated for other platforms, refers to nothing that we do not supply there."""

import struct

import pytest

from robosim.kernels.ahead_of_time import all_stages, lane_stages
from robosim.kernels.backend import codegen, linker
from robosim.kernels.language import ONE_WORLD, Lanes

# The triples are those that llvmlite gives its JIT, which on Windows takes ELF. NumPy needs x86-64-v2 too.
TARGETS = {
    "windows": codegen.Target("x86_64-pc-windows-msvc-elf", "x86-64-v2"),
    "macos": codegen.Target("arm64-apple-darwin23.0.0", "apple-m1"),
    "linux": codegen.Target("aarch64-unknown-linux-gnu", "generic"),
}


def text_at(data, start):
    return data[start : data.index(0, start)].decode()


def undefined_in_elf(data):
    (first,), (size, count) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<HH", data, 58)
    sections = [struct.unpack_from("<4xI16xQQI", data, first + index * size) for index in range(count)]
    _, start, length, names = next(section for section in sections if section[0] == 2)
    symbols = struct.iter_unpack("<I2xH16x", data[start : start + length])
    return {text_at(data, sections[names][1] + name) for name, section in symbols if name and not section}


def undefined_in_mach_o(data):
    at = 32
    while (command := struct.unpack_from("<II", data, at))[0] != 2:
        at += command[1]
    start, count, names = struct.unpack_from("<III", data, at + 8)
    symbols = struct.iter_unpack("<IB11x", data[start : start + 16 * count])
    return {text_at(data, names + name).removeprefix("_") for name, kind in symbols if kind == 1}


def undefined(text, platform):
    data = codegen.object_code(text, *TARGETS[platform])
    return undefined_in_mach_o(data) if platform == "macos" else undefined_in_elf(data)


@pytest.mark.parametrize("platform", TARGETS)
def test_a_call_of_the_c_library_would_be_found(platform):
    text = (
        "declare double @llvm.exp.f64(double) define double @f(double %x) { %y = call double @llvm.exp.f64(double %x)"
    )
    assert undefined(text + " ret double %y }", platform) == {"exp"}


@pytest.mark.parametrize("lanes", [ONE_WORLD, Lanes(4)], ids=str)
@pytest.mark.parametrize("platform", TARGETS)
def test_no_stage_needs_a_symbol_that_is_not_supplied(platform, lanes):
    stages = all_stages() if lanes == ONE_WORLD else lane_stages()
    needed = set().union(*(undefined(stage.translate(lanes), platform) for stage in stages))
    supplied = {"robosim_fail", "robosim_load", *linker.FROM_PYTHON, *[linker.STACK_PROBE] * (platform == "windows")}

    assert len(stages) > 100 and any(name.startswith("cell.") for name in needed)
    assert {name for name in needed if not name.startswith("cell.")} <= supplied
