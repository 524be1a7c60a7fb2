"""Spare the compiler work that our kernels do not need.

numba optimises every function three times and makes machine code for it, though most of ours only
ever run inlined. Here such a *part* stays plain LLVM code until a kernel links it, and a kernel is
optimised once.
"""

import gc
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import config
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.typed_passes import NopythonRewrites
from numba.extending import models, register_model


class _WholeTuple(models.TupleModel):
    """Passed as one value. Taking it apart would need hundreds of instructions at every call."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


@register_model(types.NamedTuple)
def _tuple_model(manager: Any, kind: types.NamedTuple) -> Any:
    ours = kind.instance_class.__module__.split(".")[0] == __name__.split(".")[0]
    return (_WholeTuple if ours else models.TupleModel)(manager, kind)


class _KernelLibrary(JITCodeLibrary):
    unrolled = True
    _linking_libraries: list[Any]

    def _pass_builder(self) -> Any:
        tuning = binding.create_pipeline_tuning_options(speed_level=min(config.OPT, 2))
        tuning.loop_unrolling = tuning.loop_interleaving = self.unrolled
        return binding.create_pass_builder(self._codegen._tm, tuning)

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            # Python's way in is as long as the kernel, and runs only once a call.
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """Only turn variables into registers, which makes inlining much quicker."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._pass_builder())

    def finalize(self) -> None:
        """Link each part once, however many of the others call it."""
        parts = _PartLibrary(self._codegen, "parts")
        callees, self._linking_libraries = self._linking_libraries, []
        for callee in callees:
            (parts if isinstance(callee, _PartLibrary) else self).add_linking_library(callee)
        self._final_module.link_in(parts._get_module_for_linking())
        super().finalize()

    def _optimize_final_module(self) -> None:
        builder = self._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class _PartLibrary(_KernelLibrary):
    @property
    def codegen(self) -> Any:
        """numba asks only so as to call `set_env`, which needs machine code."""
        return self

    def set_env(self, name: str, environment: Any) -> None:
        pass

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """This part and all that it calls, to be dropped wherever they end up inlined."""
        whole, libraries = self._final_module.clone(), list(dict.fromkeys(self._linking_libraries))
        for library in libraries:
            if isinstance(library, _PartLibrary):
                libraries += {one: 0 for one in library._linking_libraries if one not in libraries}
                whole.link_in(library._final_module, preserve=True)
        for library in libraries:
            if not isinstance(library, _PartLibrary):
                whole.link_in(library._get_module_for_linking(), preserve=True)
        for function in whole.functions:
            if not function.is_declaration and function.linkage == binding.Linkage.external:
                function.linkage = "linkonce_odr"
        return whole


class _KernelCompiler(Compiler):
    library, unrolled = _KernelLibrary, True

    def define_pipelines(self) -> Any:
        [manager] = super().define_pipelines()
        # That pass fuses array expressions, which need to allocate.
        manager.passes = [one for one in manager.passes if one[0] is not NopythonRewrites]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.unrolled = self.unrolled
        self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # nearly all that the compiler makes is still in use when it ends
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _RolledCompiler(_KernelCompiler):
    unrolled = False


class PartCompiler(_KernelCompiler):
    library = _PartLibrary


KERNEL_COMPILERS = {True: _KernelCompiler, False: _RolledCompiler}


class Part(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """numba would compile it again for each constant that it is given."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)
