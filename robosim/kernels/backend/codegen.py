"""Optimisation and code generation. Run as a program, this file is a worker that does them for another process."""

import pickle
import sys
from functools import cache
from typing import Any, NamedTuple

from llvmlite import binding


class Target(NamedTuple):
    triple: str
    cpu: str = ""
    features: str = ""


@cache
def host() -> Target:
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot ask every kind of processor.
        features = ""
    return Target(binding.get_process_triple(), binding.get_host_cpu_name(), features)


def target_machine(triple: str, cpu: str, features: str) -> Any:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    return binding.Target.from_triple(triple).create_target_machine(cpu, features, opt=3, jit=True)


_kept_machine = cache(target_machine)


def object_code(text: str, *target: str) -> bytes:
    machine, module = _kept_machine(*target), binding.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # LLVM may pair up the arithmetic of a single world (SLP), which saves a tenth of a step. It may not vectorise or
    # unroll loops: ours are short and run over records, which would take slow gathers and scatters.
    tuning = binding.create_pipeline_tuning_options(speed_level=3)
    tuning.slp_vectorization, tuning.loop_vectorization, tuning.loop_unrolling = True, False, False
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    while True:  # Until the pipe closes.
        pickle.dump(object_code(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
