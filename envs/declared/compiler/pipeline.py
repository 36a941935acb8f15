"""numba's pipeline as the rules need it."""

from typing import Any

from numba import types
from numba.core import untyped_passes
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.interpreter import Interpreter

from ....core.compiling import njit


class _Interpreter(Interpreter):
    def _remove_unused_temporaries(self) -> None:
        """numba's own also removes the value of `x := y` where it is still needed."""


@register_pass(mutates_CFG=True, analysis_only=False)
class _Translate(untyped_passes.TranslateByteCode):
    _name = "sparring_translate_bytecode"

    def run_pass(self, state: Any) -> Any:
        state["func_ir"] = _Interpreter(state["func_id"]).interpret(state["bc"])
        return True


class _Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Translate if each is untyped_passes.TranslateByteCode else each, name)
            for each, name in manager.passes
        ]
        manager.finalize()
        return [manager]


def jit(function: Any) -> Any:
    """For compiled code alone to call. Left to itself, numba would compile it anew for each literal."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "boundscheck": True}
    dispatcher: Any = njit(pipeline_class=_Pipeline, **options)(function)
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: template(
        [*map(types.unliteral, arguments)], {name: types.unliteral(each) for name, each in keywords.items()}
    )
    return dispatcher
