"""Link a kernel into machine code as a whole, with a faster allocator for temporary arrays.

numba generates machine code for every function together with its callees, so a deeply nested
method would be generated once for each caller. Here only the kernel is.

The kernel gets its own versions of numba's allocation and reference counting, with free lists for
each thread and no atomic operations. That is safe because only one thread at a time runs a
compiled object. The blocks are still numba's, so an array may be kept or returned to Python.
"""

import ctypes
import threading
import weakref
from typing import Any

import numpy as np
from llvmlite import binding
from llvmlite import ir as llvm
from llvmlite.ir import IRBuilder

from gym_bandits.compiler.core.internals import cgutils, codegen, compiler, runtime

MAX_BITS = 16  # list b has blocks of 2**b bytes. Larger ones come from malloc each time.
MAX_LENGTH = 32  # of a list, so that a thread keeps at most 4 MB
ALIGNMENT = 64

# The first words of numba's MemInfo. Ours have no destructor, and their list's number in place of
# its argument. While one is on a list, its count links to the next.
COUNT, DESTRUCTOR, BITS = range(3)
FIRST, LENGTH = range(2)  # the words of a list

_WORD, _POINTER, _VOID = llvm.IntType(64), cgutils.voidptr_t, llvm.VoidType()
_REPLACED = "NRT_MemInfo_alloc_aligned", "NRT_incref", "NRT_decref"


def thread_key(symbol: str) -> ctypes.c_void_p:
    """A key to Python's thread-specific storage, which compiled code can read without the GIL."""
    key = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(key))
    binding.add_symbol(symbol, key)
    return ctypes.c_void_p(key)


_KEY, _LOCAL = thread_key("gym_bandits_pool_key"), threading.local()
_destroy = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(runtime.c_helpers["MemInfo_call_dtor"])
binding.add_symbol("gym_bandits_allocate", runtime.c_helpers["MemInfo_alloc_aligned"])
binding.add_symbol(
    "gym_bandits_tss_get", ctypes.cast(ctypes.pythonapi.PyThread_tss_get, ctypes.c_void_p).value
)


class _Lists:
    """One thread's free lists. Their blocks are freed when the thread ends."""

    def __init__(self) -> None:
        words = np.zeros((MAX_BITS + 1, 2), np.int64)
        weakref.finalize(self, _drain, words, threading.get_ident()).atexit = False
        ctypes.pythonapi.PyThread_tss_set(_KEY, ctypes.c_void_p(words.ctypes.data))


def _drain(words: np.ndarray, owner: int) -> None:
    if threading.get_ident() != owner:  # a fork may have copied the lists halfway through a change
        return
    for block in words[:, FIRST].tolist():
        while block:
            block, last = ctypes.c_int64.from_address(block).value, block
            _destroy(last)


def prepare_thread() -> None:
    """Create the free lists of this thread. Call it before the thread runs a kernel."""
    if not hasattr(_LOCAL, "lists"):
        _LOCAL.lists = _Lists()


def link_into(kernel: Any) -> None:
    """Give the LLVM module of a whole kernel our functions in place of numba's."""
    module = llvm.Module()
    _define_allocate(module)
    _define_counts(module, _define_free(module))
    ours = binding.parse_assembly(str(module))
    ours.triple, ours.data_layout = kernel.triple, kernel.data_layout
    kernel.link_in(ours)
    for name in _REPLACED:
        kernel.get_function(name).linkage = "internal"


def hide_from_other_code(kernel: Any) -> None:
    """Rename our allocator, and the kernel's copies of numba's functions, which may call it.

    The JIT linker finds even internal functions by name. It would link a user's own numba code to
    these, which are safe only in our kernels. Recursive calls do need to find their function.
    """
    variables = {variable.name for variable in kernel.global_variables}
    for function in kernel.functions:
        is_copy = function.linkage in (binding.Linkage.internal, binding.Linkage.linkonce_odr)
        if is_copy and codegen.RuntimeLinker.PREFIX + function.name not in variables:
            function.name = f"gym_bandits.{function.name}"


def _define(module: llvm.Module, name: str, inlining: str, result: Any, *parameters: Any) -> Any:
    function = llvm.Function(module, llvm.FunctionType(result, parameters), name)
    function.attributes.add(inlining)
    return llvm.IRBuilder(function.append_basic_block())


def _call(builder: IRBuilder, name: str, result: Any, *args: Any) -> Any:
    kind = llvm.FunctionType(result, [each.type for each in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _word(builder: IRBuilder, pointer: Any, index: int) -> Any:
    return builder.gep(builder.bitcast(pointer, _WORD.as_pointer()), [_WORD(index)])


def _add(builder: IRBuilder, word: Any, amount: int) -> Any:
    total = builder.add(builder.load(word), _WORD(amount))
    builder.store(total, word)
    return total


def thread_value(builder: IRBuilder, symbol: str) -> Any:
    """The pointer that the running thread has stored under a `thread_key`."""
    module = builder.module
    key = module.globals.get(symbol) or llvm.GlobalVariable(module, llvm.IntType(8), symbol)
    value = _call(builder, "gym_bandits_tss_get", _POINTER, key)
    for promise in "readnone", "nounwind":  # so that LLVM need not ask again and again
        value.callee.attributes.add(promise)
    return value


def _list(builder: IRBuilder, bits: Any) -> tuple[Any, Any]:
    """Pointers to the first block and to the length of one of this thread's lists."""
    lists = thread_value(builder, "gym_bandits_pool_key")
    found = builder.gep(lists, [builder.mul(bits, _WORD(16))])
    return _word(builder, found, FIRST), _word(builder, found, LENGTH)


def _define_allocate(module: llvm.Module) -> None:
    int32 = llvm.IntType(32)
    builder = _define(module, "NRT_MemInfo_alloc_aligned", "noinline", _POINTER, _WORD, int32)
    size, alignment = builder.function.args
    zeros = builder.ctlz(builder.or_(size, _WORD(ALIGNMENT - 1)), cgutils.true_bit)
    bits = builder.sub(_WORD(64), zeros)
    with builder.if_then(builder.icmp_unsigned(">", bits, _WORD(MAX_BITS)), likely=False):
        builder.ret(_call(builder, "gym_bandits_allocate", _POINTER, size, alignment))
    first, length = _list(builder, bits)
    block = builder.inttoptr(builder.load(first), _POINTER)
    with builder.if_then(cgutils.is_null(builder, block), likely=False):
        rounded = builder.shl(_WORD(1), bits)
        new = _call(builder, "gym_bandits_allocate", _POINTER, rounded, int32(ALIGNMENT))
        with builder.if_then(cgutils.is_not_null(builder, new)):
            builder.store(bits, _word(builder, new, BITS))
        builder.ret(new)
    builder.store(builder.load(_word(builder, block, COUNT)), first)
    builder.store(_WORD(1), _word(builder, block, COUNT))
    _add(builder, length, -1)
    builder.ret(block)


def _define_free(module: llvm.Module) -> Any:
    builder = _define(module, "gym_bandits_free", "noinline", _VOID, _POINTER)
    builder.function.linkage, (block,) = "internal", builder.function.args
    destructor, bits = (builder.load(_word(builder, block, at)) for at in (DESTRUCTOR, BITS))
    is_ours = builder.and_(cgutils.is_null(builder, destructor), cgutils.is_not_null(builder, bits))
    with builder.if_then(is_ours, likely=True):
        first, length = _list(builder, bits)
        has_room = builder.icmp_signed("<", builder.load(length), _WORD(MAX_LENGTH))
        with builder.if_then(has_room, likely=True):
            builder.store(builder.load(first), _word(builder, block, COUNT))
            builder.store(builder.ptrtoint(block, _WORD), first)
            _add(builder, length, 1)
            builder.ret_void()
    _call(builder, "NRT_MemInfo_call_dtor", _VOID, block)
    builder.ret_void()
    return builder.function


def _define_counts(module: llvm.Module, free: Any) -> None:
    for name, change in ("NRT_incref", 1), ("NRT_decref", -1):
        builder = _define(module, name, "alwaysinline", _VOID, _POINTER)
        (block,) = builder.function.args
        with builder.if_then(cgutils.is_not_null(builder, block)):
            count = _add(builder, _word(builder, block, COUNT), change)
            if change < 0:
                with builder.if_then(cgutils.is_null(builder, count)):
                    builder.call(free, [block])
        builder.ret_void()


class _Inner(codegen.JITCodeLibrary):
    """The code of a function that is only ever linked into others."""

    _final_module: Any

    def _finalize_final_module(self) -> None:
        names = [variable.name for variable in self._final_module.global_variables]
        if not any(name.startswith(codegen.RuntimeLinker.PREFIX) for name in names):
            # Only functions that call each other need an address. Others need their environment's.
            self._finalized = True
            self._get_module_for_linking()
            lines = (f'@"{name}" = common global i8* null' for name in names if "NumbaEnv" in name)
            self._final_module = binding.parse_assembly("\n".join(lines))
        super()._finalize_final_module()


class _Entry(codegen.JITCodeLibrary):
    """The code of a whole kernel."""

    def _optimize_final_module(self) -> None:
        link_into(self._final_module)
        super()._optimize_final_module()
        hide_from_other_code(self._final_module)


class Linking(compiler.Compiler):
    """numba's compiler, but it generates machine code only for kernels."""

    def compile_extra(self, function: Any) -> Any:
        library = _Inner if self.state.flags.no_cpython_wrapper else _Entry
        self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
        if library is _Entry:
            self.state.library.enable_object_caching()
        return super().compile_extra(function)
