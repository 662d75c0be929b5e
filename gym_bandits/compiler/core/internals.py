"""Every private name of numba and NumPy that the compiler uses, and a check that they still exist.

All other modules import numba's internal modules from here. The private attributes that they use
are listed in `PRIVATE_ATTRIBUTES`. When a new numba or NumPy breaks the compiler, start here.
"""

# ruff: noqa: F401

import ctypes

import numba
import numpy as np
from numba import types

from gym_bandits.introspection import assigned_attributes


def _unsupported(detail: str) -> RuntimeError:
    return RuntimeError(
        f"The compiler does not support numba {numba.__version__} with NumPy {np.__version__}: "
        f"{detail}. Use a 64-bit Python and the versions that pip installs with gym-bandits, or "
        "pass compiled=False."
    )


try:
    from numba.core import (
        analysis,
        cgutils,
        codegen,
        compiler,
        errors,
        imputils,
        inline_closurecall,
        ir,
        ir_utils,
        serialize,
        typed_passes,
    )
    from numba.core.base import BaseContext
    from numba.core.compiler import CompileResult, StateDict
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
    from numba.core.datamodel import default_manager
    from numba.core.registry import cpu_target
    from numba.core.runtime import _nrt_python as runtime
    from numba.core.typed_passes import NopythonTypeInference, PartialTypeInference
    from numba.core.typing import Signature, signature, templates
    from numba.core.untyped_passes import (
        InlineClosureLikes,
        IRProcessing,
        LiteralPropagationSubPipelinePass,
    )
    from numba.cpython import unicode  # registers the data model of strings
    from numba.cpython.listobj import ListInstance
    from numba.misc.appdirs import user_cache_dir
    from numba.np import arrayobj
    from numba.np.numpy_support import as_dtype
    from numba.np.random import _constants as ziggurat
    from numpy.random import _generator
except ImportError as error:
    raise _unsupported(str(error)) from error

NUMPY_SAMPLERS = ctypes.CDLL(_generator.__file__)  # exports NumPy's C functions `random_*`

# For each class or module, the undocumented attributes that the compiler uses or overrides.
PRIVATE_ATTRIBUTES = {
    CompileResult: "_rebuild _reduce",
    ListInstance: "_payload",
    NopythonTypeInference: "_name",
    arrayobj: "_empty_nd_impl",
    cgutils.create_struct_proxy(types.string): "_getvalue",
    codegen.JITCodeLibrary: "_finalize_final_module _finalized _get_module_for_linking "
    "_optimize_final_module",
    inline_closurecall: "dead_code_elimination enable_inline_arraycall",
    runtime: "c_helpers",
    typed_passes: "dead_code_elimination",
    ziggurat: "fi_double ki_double wi_double ziggurat_nor_inv_r ziggurat_nor_r",
    codegen.CPUCodeLibrary: "_final_module",
    ir.FunctionIR: "_definitions",
    numba.extending.models.StructModel: "_fields",
}
# The order of the members in numba's structures, which `fields.py` writes as bytes.
MEMBERS = {
    types.float64[::1]: "meminfo parent nitems itemsize data shape strides",
    types.string: "data length kind is_ascii hash meminfo parent",
    types.List(types.int64): "meminfo parent",
    types.ListPayload(types.List(types.int64)): "size allocated dirty data",
}


def sfc64_words(rng: np.random.Generator) -> np.ndarray:
    """A view of an SFC64 generator's state: four words, then its buffer of 32 spare bits."""
    address = rng.bit_generator.ctypes.state_address
    return np.ctypeslib.as_array((ctypes.c_uint64 * 5).from_address(address))


def self_check() -> None:
    """Raise a RuntimeError if a private name is gone, or if the layout of memory has changed."""
    for owner, names in PRIVATE_ATTRIBUTES.items():
        on_instances = assigned_attributes(owner, "__init__") if isinstance(owner, type) else set()
        for name in names.split():
            if not hasattr(owner, name) and name not in on_instances:
                raise _unsupported(f"{owner.__name__} has no {name}")
    members = {kind: " ".join(default_manager[kind]._fields) for kind in MEMBERS}
    rng = np.random.Generator(np.random.SFC64(0))
    same_state = (sfc64_words(rng)[:4] == rng.bit_generator.state["state"]["state"]).all()
    if members != MEMBERS or not same_state or ctypes.sizeof(ctypes.c_void_p) != 8:
        raise _unsupported("it lays out memory in an unknown way")


self_check()
