"""A training loop with one Triton kernel in each step. Takes the number of launches, and prints the seconds."""

import sys
import time

import torch
import triton
import triton.language as tl


@triton.jit
def clamp(values, BLOCK: tl.constexpr) -> None:
    places = values + tl.arange(0, BLOCK)
    tl.store(places, tl.minimum(tl.load(places), 1.0))


layers = [layer for _ in range(8) for layer in (torch.nn.Linear(64, 64), torch.nn.Tanh())]
model = torch.nn.Sequential(*layers).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01, foreach=False)
batch = torch.randn(32, 64, device="cuda")


def step() -> None:
    clamp[(1,)](batch, 64)
    optimiser.zero_grad()
    model(batch).square().mean().backward()
    optimiser.step()


# As Kernelpad counts them with PyTorch 2.11.
LAUNCHES_IN_STEP = 92
for _ in range(100):
    step()
torch.cuda.synchronize()
started = time.perf_counter()
for _ in range(int(sys.argv[1]) // LAUNCHES_IN_STEP):
    step()
torch.cuda.synchronize()
print(time.perf_counter() - started)
