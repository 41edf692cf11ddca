"""Where PyTorch computes, on how many threads, and how precisely."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch


def has_bfloat16(device: torch.device) -> bool:
    """Whether there are instructions for it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def _repeatable_sums() -> Iterator[None]:
    """By default a GPU adds gradients up in whatever order its threads finish."""
    deterministic: Any = torch.utils.deterministic
    mode, fills = torch.get_deterministic_debug_mode(), deterministic.fill_uninitialized_memory
    torch.set_deterministic_debug_mode("warn")  # A user's encoder may have no repeatable form.
    deterministic.fill_uninitialized_memory = False
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        deterministic.fill_uninitialized_memory = fills


@contextmanager
def isolated_torch(threads: int, seed: int, device: torch.device) -> Iterator[None]:
    """Make a run repeatable, and leave the caller's settings and random state as they were."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)  # type: ignore[no-untyped-call]
    try:
        with (
            torch.random.fork_rng(devices=gpus),
            torch.enable_grad(),
            _repeatable_sums() if device.type == "cuda" else nullcontext(),
        ):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)
