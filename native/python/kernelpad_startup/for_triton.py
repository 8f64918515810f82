"""Triton makes PTX itself, with the lines of the Python file, and starts ptxas for the rest."""

import contextlib
import os
import shutil
import sys
from typing import Any, Optional

from . import build


def adapt_triton(triton: Any) -> None:
    add_place_to_cache_key(triton.JITFunction)
    if not build.IS_PROBED:
        return
    build.export_variables()
    os.environ.pop("TRITON_DISABLE_LINE_INFO", None)
    for name in ("ptxas", "ptxas-blackwell"):
        variable = name.upper().replace("-", "_")
        stand_in = os.path.join(build.WORK_FOLDER, name)
        chosen = os.environ.get("TRITON_" + variable + "_PATH")
        # The process that started this one may have done it already.
        if chosen == stand_in:
            continue
        real = chosen or find_ptxas(triton, name)
        if real:
            place_stand_in(stand_in)
            os.environ["KERNELPAD_TRITON_" + variable] = real
            os.environ["TRITON_" + variable + "_PATH"] = stand_in


def find_ptxas(triton: Any, name: str) -> Optional[str]:
    package = os.path.dirname(triton.__file__)
    paths = [os.path.join(package, folder, name) for folder in ("backends/nvidia/bin", "third_party/cuda/bin")]
    # torch.compile would choose its own, which may know newer GPUs.
    if name == "ptxas" and "torch._inductor" in sys.modules:
        paths.insert(0, os.path.join(sys.modules["torch"].__path__[0], "bin", name))
    return next((path for path in paths if os.access(path, os.X_OK)), None)


def place_stand_in(path: str) -> None:
    """Several processes may do this at once, so the file appears whole or not at all."""
    if os.path.exists(path):
        return
    unfinished = f"{path}.{os.getpid()}"
    shutil.copyfile(os.path.join(build.SUPPORT_FOLDER, "python", "ptxas.sh"), unfinished)
    os.chmod(unfinished, 0o755)
    os.rename(unfinished, path)


def add_place_to_cache_key(function_class: Any) -> None:
    """Triton's key leaves out a kernel's file and decorators, so a cached kernel could name other lines."""
    original = function_class.cache_key

    def cache_key(function: Any) -> str:
        key: str = original.fget(function)
        with contextlib.suppress(AttributeError):
            key += f" {function.fn.__code__.co_filename} {len(function.raw_src)}"
        return key

    if isinstance(original, property):
        function_class.cache_key = property(cache_key)
