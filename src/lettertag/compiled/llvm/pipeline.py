"""Numba's pipeline with less work for LLVM, which shortens the first `load` by a third.

Numba optimises each function twice and makes machine code of it, then does all that again inside
each caller. Here a kernel is optimised once, as a whole. Should Numba rename the steps that are
replaced, it only does its usual work again.
"""

import gc
from functools import cache
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding
from numba import types
from numba.core import cgutils, compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# With no arrays allocated there are no references to count, which is quicker to compile and run.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def optimise(module: Any, machine: Any) -> None:
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_unrolling = tuning.loop_interleaving = False  # Our loops are short.
    builder = binding.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout


class _HelperLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(_Library):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr:
                function.linkage = "internal"  # So that it is dropped once it has been inlined.
        optimise(self._final_module, self.codegen._tm)


class _KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), name)
        self.state.library.enable_object_caching()
        return super().define_pipelines()

    def compile_extra(self, function: FunctionType) -> Any:
        was_collecting = gc.isenabled()
        gc.disable()  # It would search the compiler's many objects again and again.
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


def as_kernel(function: FunctionType) -> Any:
    """For Python to call."""
    return numba.njit(function, nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)


def as_helper(function: FunctionType) -> Any:
    """For kernels to call."""

    @cache
    def lowered(*kinds: Any) -> Any:
        flags = compiler.Flags()
        options = {"nopython": True, "forceinline": True, "no_cpython_wrapper": True}
        cpu_target.options.parse_as_flags(flags, _OPTIONS | options)
        flags.no_compile = True
        contexts = cpu_target.typing_context, cpu_target.target_context
        library = _HelperLibrary(contexts[1].codegen(), function.__name__)
        return compiler.compile_extra(*contexts, function, kinds, None, flags, {}, library)

    def call(_: Any, *given: Any) -> Any:
        kinds = tuple(map(types.unliteral, given))
        helper = lowered(*kinds)

        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            context.add_linking_libs([helper.library])
            values = cgutils.unpack_tuple(builder, arguments[0])
            return context.call_internal(builder, helper.fndesc, helper.signature, values)

        return helper.signature.return_type(types.StarArgTuple.from_types(kinds)), generate

    return intrinsic(call)
