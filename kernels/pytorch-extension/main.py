"""Compiles a CUDA kernel as a PyTorch extension, and compares it with PyTorch's own result."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

here = Path(__file__).parent
extension = load(name="squares", sources=[str(here / "binding.cpp"), str(here / "square.cu")])

values = torch.arange(8, dtype=torch.float32, device="cuda")
squares = extension.square(values)
torch.testing.assert_close(squares, values * values)
print("The kernel agrees with PyTorch:", squares.tolist())
