"""Has PyTorch, Triton, CuPy and Numba compile the user's kernels Kernelpad's way, if the program imports them.

Every Python of a run imports this, so it imports little itself. It works on Python 3.6.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Optional

# A library's module, with the file here and the function in it that adapts the module once it is imported.
ADAPTERS = {
    "torch.utils.cpp_extension": ("for_torch", "adapt_extensions"),
    "triton": ("for_triton", "adapt_triton"),
    "cupy": ("for_cupy", "adapt_cupy"),
    "numba.cuda.dispatcher": ("for_numba", "adapt_dispatcher"),
    "numba.cuda.cudadrv.driver": ("for_numba", "adapt_linker"),
}


def adapt(name: str, module: "ModuleType") -> None:
    file, function = ADAPTERS[name]
    try:
        getattr(__import__(__name__ + "." + file, fromlist=[function]), function)(module)
    except Exception as error:
        # Another version of the library may differ in any way, and the program has to run all the same.
        message = "Kernelpad cannot follow the kernels of this {}, so their output is plain text ({!r})."
        print(message.format(name.split(".")[0], error), file=sys.stderr)


class AdaptingLoader:
    """Stands in for a module's loader until the module is run."""

    def __init__(self, spec: "ModuleSpec") -> None:
        self.spec = spec
        self.loader: Any = spec.loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self.spec.loader = self.loader
        module.__loader__ = self.loader
        self.loader.exec_module(module)
        adapt(self.spec.name, module)


class ImportWatcher:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Optional[ModuleSpec]":
        if name not in ADAPTERS:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            # A script of the user's may be called triton.py, and a folder with no __init__.py has no code.
            is_library = "." in name or (spec.submodule_search_locations and spec.has_location)
            if is_library and hasattr(spec.loader, "exec_module"):
                loader: Any = AdaptingLoader(spec)
                spec.loader = loader
            return spec
        return None


def watch_imports() -> None:
    sys.meta_path.insert(0, ImportWatcher())
