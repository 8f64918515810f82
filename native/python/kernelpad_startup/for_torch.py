"""PyTorch's `load` and `load_inline`."""

import contextlib
import fcntl
import functools
import os
import shlex
from typing import Any

from . import build
from .lines import with_line_directives


def adapt_extensions(cpp_extension: Any) -> None:
    cpp_extension.FileBaton = outliving_stops(cpp_extension.FileBaton)
    cpp_extension.load_inline = with_lines(cpp_extension.load_inline)
    if shlex.quote(build.TOOLKIT_FOLDER) != build.TOOLKIT_FOLDER:
        raise ValueError("PyTorch does not quote a compiler's path, so the remote folder needs a plainer name")
    build.export_variables()
    # The toolkit's path is in each command, so ninja compiles again if a build folder is shared with other runs.
    if cpp_extension.CUDA_HOME is not None or getattr(cpp_extension.torch.version, "cuda", None):
        cpp_extension.CUDA_HOME = build.TOOLKIT_FOLDER
    os.environ.pop("PYTORCH_NVCC", None)
    host_compiler = os.path.join(build.TOOLKIT_FOLDER, "bin", "c++")
    if "CXX" not in os.environ and os.path.exists(host_compiler):
        cpp_extension.get_cxx_compiler = lambda: os.environ.get("CXX", host_compiler)


def outliving_stops(baton_class: Any) -> Any:
    """Torch's lock is a file. A run that is stopped leaves it behind, and the next would wait for it for ever."""

    class Baton(baton_class):  # type: ignore[misc]
        holder = None

        def try_acquire(self) -> Any:
            folder = os.path.realpath(os.path.dirname(self.lock_file_path))
            # A lock outside Kernelpad's folder may be that of a program which Kernelpad did not start.
            if folder.startswith((build.PROJECT_FOLDER + "/", os.path.realpath(build.WORK_FOLDER) + "/")):
                with contextlib.suppress(OSError):
                    # The system drops this lock when its process ends, so a file that is there now is stale.
                    self.holder = open(os.path.join(folder, ".kernelpad-lock"), "a")  # noqa: SIM115
                    fcntl.flock(self.holder, fcntl.LOCK_EX)
                    os.remove(self.lock_file_path)
            return super().try_acquire()

        def release(self) -> None:
            super().release()
            if self.holder:
                self.holder.close()

    return Baton


def marked(sources: Any) -> Any:
    """Takes a string, a list of strings or None."""
    if isinstance(sources, list) and all(isinstance(source, str) for source in sources):
        return [marked(source) for source in sources]
    if not isinstance(sources, str):
        return sources
    with_directives = with_line_directives(sources)
    # What torch adds below is in none of the project's files.
    return sources if with_directives is None else with_directives + '\n#line 1 "generated source"'


def with_lines(load_inline: Any) -> Any:
    @functools.wraps(load_inline)
    def load_inline_with_lines(*arguments: Any, **options: Any) -> Any:
        # The name comes first, and then these two.
        in_order = [marked(argument) if index in (1, 2) else argument for index, argument in enumerate(arguments)]
        for name in ("cpp_sources", "cuda_sources"):
            if name in options:
                options[name] = marked(options[name])
        return load_inline(*in_order, **options)

    return load_inline_with_lines
