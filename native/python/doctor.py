"""Says whether one library can use the GPU, as "MODULE-KEY VALUE" lines.

Takes the module's name, and a word if the GPU is on this machine.
"""

import importlib
import importlib.util
import sys
from typing import Any


def is_built_with_cuda(name: str, library: Any) -> bool:
    if name == "torch":
        return library.version.cuda is not None
    if name == "cv2":
        return "NVIDIA CUDA" in library.getBuildInformation()
    return True


def count_on_gpu(name: str, library: Any) -> int:
    """Runs a kernel, since a library may see a GPU that it has no code for."""
    if name == "torch":
        return int(library.ones(4, device="cuda").sum().item())
    if name == "cupy":
        return int(library.ones(4).sum())
    picture = library.cuda_GpuMat(2, 2, library.CV_8UC1)
    picture.setTo(1)
    return int(picture.download().sum())


def examine(name: str, has_gpu: bool) -> None:
    if importlib.util.find_spec(name) is None:
        print(name + "-absent yes")
        return
    library = importlib.import_module(name)
    print(name + "-version", library.__version__, flush=True)
    if not is_built_with_cuda(name, library):
        print(name + "-cpu-only yes")
    elif not has_gpu:
        print(name + "-untried yes")
    elif count_on_gpu(name, library) == 4:
        print(name + "-works yes")
    else:
        print(name + "-error a small kernel gave a wrong result")


# A folder named torch in the working folder is not the library.
sys.path = [folder for folder in sys.path if folder]
try:
    examine(sys.argv[1], bool(sys.argv[2]))
except Exception as error:
    print(sys.argv[1] + "-error", " ".join(str(error).replace("=", " ").split())[:300] or type(error).__name__)
