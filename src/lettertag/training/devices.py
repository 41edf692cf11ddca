"""Where PyTorch computes, on how many threads, and how precisely."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from lettertag.errors import LettertagError


def find_device(name: str) -> torch.device:
    """`auto` is a GPU where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).add(1).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise LettertagError(f"The device {name!r} is not available. Use --device cpu.") from error


def has_bfloat16(device: torch.device) -> bool:
    """Whether there are instructions for it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def isolated_torch(threads: int, seed: int) -> Iterator[None]:
    """Leave the caller's thread count and random state as they were."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)
