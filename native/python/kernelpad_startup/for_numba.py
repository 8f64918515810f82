"""Numba makes PTX, and links it with the driver or with nvJitLink."""

import functools
from typing import Any

from . import build
from .rewriter import rewritten


def adapt_dispatcher(dispatcher: Any) -> None:
    original = dispatcher.CUDADispatcher.__init__

    @functools.wraps(original)
    def with_lines(self: Any, py_func: Any, targetoptions: Any, *arguments: Any, **options: Any) -> None:
        code = getattr(py_func, "__code__", None)
        if code and build.is_in_copy(code.co_filename):
            targetoptions = dict(targetoptions, lineinfo=not targetoptions.get("debug"))
            # Link-time optimisation makes no PTX. It is Numba's default, and matters where other code is linked in.
            if build.IS_PROBED and targetoptions.get("lto") and not targetoptions.get("link"):
                targetoptions["lto"] = False
        original(self, py_func, targetoptions, *arguments, **options)

    dispatcher.CUDADispatcher.__init__ = with_lines


def adapt_linker(driver: Any) -> None:
    """The driver's stand-in rewrites what older versions link with the driver, but does not see nvJitLink."""
    if not hasattr(driver, "_Linker"):
        return
    original = driver._Linker.add_ptx

    @functools.wraps(original)
    def add_rewritten_ptx(self: Any, ptx: Any, *arguments: Any, **options: Any) -> Any:
        self.lineinfo = True
        return original(self, rewritten(ptx) if build.IS_PROBED else ptx, *arguments, **options)

    driver._Linker.add_ptx = add_rewritten_ptx
