"""Numba's compiler, without the work that kernels do not need. That is a third of its time."""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding, ir
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder

_ENTRY = "cfunc."  # Numba names a function's C entry so.

# They serve closures, arrays and `with`, and kernels have none.
_UNUSED = (
    untyped_passes.InlineClosureLikes,
    untyped_passes.WithLifting,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)


class _StageCode(JITCodeLibrary):
    """Optimised once, with its kernels inlined.

    LLVM may pair up the arithmetic of a single world (SLP), which saves a tenth of a step. It may not vectorise or
    unroll loops: ours are short and run over records, which would take slow gathers and scatters.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.name.startswith(_ENTRY):
                for call in (i for block in function.blocks for i in block.instructions if isinstance(i, ir.CallInstr)):
                    call.attributes.discard("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        # A stage's body melts into its entry, which saves a call and the code that would report an exception.
        for function in list(self._final_module.functions):
            if function.name.startswith(_ENTRY):
                self._final_module.get_function(function.name.removeprefix(_ENTRY)).linkage = "internal"
        tuning = binding.create_pipeline_tuning_options(speed_level=3)
        tuning.slp_vectorization, tuning.loop_vectorization, tuning.loop_unrolling = True, False, False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _KernelCode(_StageCode):
    """Only ever linked into stages, so it needs no machine code of its own."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class StagePipeline(CompilerBase):
    library_class = _StageCode

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        passes = DefaultPassBuilder.define_nopython_pipeline(state)
        passes.passes = [entry for entry in passes.passes if entry[0] not in _UNUSED]
        passes.finalize()
        return [passes]


class KernelPipeline(StagePipeline):
    library_class = _KernelCode
