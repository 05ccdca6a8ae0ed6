"""Making stages ready to run: from the cache, or by translating them here while other cores generate their code."""

import _thread
import ctypes
import os
import re
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache as memoize
from typing import Any, cast

import numpy as np

from robosim.cache import digest_of_file, say_once
from robosim.kernels.backend import cache, linker
from robosim.kernels.backend.workers import Workers
from robosim.kernels.language.declarations import Lanes
from robosim.kernels.language.memory import IS_CHECKED, reference
from robosim.kernels.language.stages import Stage, on_demand
from robosim.tables.pools import Tables

IS_INTERPRETED = os.environ.get("ROBOSIM_INTERPRETED") == "1"

Calls = dict[tuple[Stage[Any, Any], Lanes], list[Stage[Any, Any]]]

_LOCK = threading.RLock()
_CALLED_ON_DEMAND: set[Stage[Any, Any]] = set()  # No tables were at hand to try their conditions.


class _Instance:
    """A stage for one type of lanes. Its `cell` is filled once it and all that it always calls are linked."""

    def __init__(self, name: str) -> None:
        stage, bits, width = cast(re.Match[str], re.fullmatch(r"(.*)\.f(\d+)x(\d+)", name)).groups()
        self.name, self.stage, self.lanes = name, Stage.by_name[stage], Lanes(int(width), int(bits) // 8)
        self.cell, self.callees = ctypes.c_void_p(), list[_Instance]()
        linker.supply(f"cell.{name}", ctypes.pointer(self.cell))

    def fetch(self, workers: Workers) -> Callable[[], bytes]:
        """Find its callees, and return what waits for its machine code."""
        sources = cache.digest_of_kernels(), digest_of_file(self.stage.function.__code__.co_filename)
        shortcut = cache.key_of(self.name, IS_CHECKED, sources)
        key, *names = (cache.KERNELS.read(shortcut) or b"none").decode().split()
        if not (code := cache.KERNELS.read(key)):
            text = self.stage.translate(self.lanes)
            key, names = cache.key_of(text), re.findall(r"^@cell\.(\S+) =", text, re.MULTILINE)
            cache.keep(shortcut, " ".join([key, *names]).encode())
            code = cache.KERNELS.read(key)
        self.callees = list(map(_instance, names))
        if code:
            return lambda: code
        say_once("compiling the kernels that this run needs; each is compiled once, and kept")
        job = workers.submit(text)
        return lambda: cache.keep(key, job())


_instance = memoize(_Instance)  # Only under the lock may it make a new one.


def load_stages(stages: Iterable[Stage[Any, Any]], lanes: Lanes, tables: Tables | None) -> Calls:
    """Make stages ready, with those that they call for these tables, or for any. Return the callees of each."""

    def is_needed(callee: _Instance) -> bool:
        if tables is None:
            return callee.lanes.width == 1 or not callee.stage.one_world
        return callee.stage.when is None or callee.stage.when(tables)

    return _load([f"{stage.name}.{lanes}" for stage in stages if not IS_INTERPRETED], is_needed)


def _load(names: list[str], is_needed: Callable[[_Instance], bool]) -> Calls:
    seen, fetched = set[_Instance](), list[tuple[_Instance, Callable[[], bytes]]]()

    def visit(instance: _Instance) -> None:
        seen.add(instance)
        code = None if instance.cell else instance.fetch(workers)
        for callee in instance.callees:
            if callee not in seen and is_needed(callee):
                visit(callee)
        if code:
            fetched.append((instance, code))

    with _LOCK, closing(Workers()) as workers:
        for instance in map(_instance, names):
            if instance not in seen:
                visit(instance)
        for instance, code in fetched:
            instance.cell.value = linker.link(code(), instance.name)
    return {(each.stage, each.lanes): [callee.stage for callee in each.callees] for each in seen}


def _load_on_call(name: bytes) -> None:
    """Machine code has come to an optional stage that is not there yet."""
    instance, is_interrupted = _instance(name.decode()), False
    if IS_CHECKED and instance.stage.when is not on_demand and instance.stage not in _CALLED_ON_DEMAND:
        linker.fail(f"{instance.stage.name} was called, though its condition does not hold")
    while not instance.cell:
        try:
            _CALLED_ON_DEMAND.update(*_load([instance.name], lambda callee: callee.stage.when is None).values())
        except KeyboardInterrupt:  # It cannot pass through machine code, so it is raised again afterwards.
            is_interrupted = True
        except Exception as error:
            linker.fail(f"cannot load {instance.name}: {error}")
    if is_interrupted:
        threading.Timer(0.05, _thread.interrupt_main).start()


linker.supply_function("robosim_load", _load_on_call, ctypes.c_char_p)


def address_of(stage: Stage[Any, Any], lanes: Lanes, tables: Tables | None) -> int:
    """Load a stage, and return what `run_stage` takes."""
    load_stages([stage], lanes, tables)
    return id(stage) if IS_INTERPRETED else cast(int, _instance(f"{stage.name}.{lanes}").cell.value)


def entry_of(stage: Stage[Any, Any], lanes: Lanes, tables: Tables) -> Callable[..., Any]:
    """Load a stage, and return it as a function of a record's address and of integers. It runs without the GIL."""
    (record, *integers), _ = stage.signature(lanes)
    if not IS_INTERPRETED:
        prototype = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, *[ctypes.c_int64] * len(integers))
        return prototype(address_of(stage, lanes, tables))

    def interpret(*arguments: Any) -> Any:
        address, *rest = (getattr(argument, "value", argument) for argument in arguments)
        with np.errstate(all="ignore"):
            return stage(reference(record._declaration, lanes, address), *rest)

    return interpret
