"""A Triton kernel that draws rings, one tile for each program, and prints every value."""

import torch
import triton
import triton.language as tl

TILE = 16
SIDE = 4 * TILE


@triton.jit
def rings(picture, SIDE: tl.constexpr, TILE: tl.constexpr) -> None:
    within = tl.arange(0, TILE * TILE)
    x = tl.program_id(0) * TILE + within % TILE
    y = tl.program_id(1) * TILE + within // TILE
    from_middle_x = x - SIDE / 2
    from_middle_y = y - SIDE / 2
    height = tl.cos(tl.sqrt(from_middle_x * from_middle_x + from_middle_y * from_middle_y) / 3)
    tl.device_print("height", height)
    tl.store(picture + y * SIDE + x, height)


picture = torch.empty(SIDE, SIDE, device="cuda")
# With 8 warps, a block has one thread for each value of its tile.
rings[(SIDE // TILE, SIDE // TILE)](picture, SIDE, TILE, num_warps=8)
print(f"The middle is {picture[SIDE // 2, SIDE // 2].item():.1f}")
