"""The measuring program. It runs in the Python that has the host's PyTorch, which sees one card."""

from __future__ import annotations

import importlib
import json
import math
import statistics
import time
from typing import Any, Callable

MARK = "gpupool-benchmark:"
_ROUNDS = 5
_MOST_QUEUED = 100_000
# The side of a matrix, and the bytes of a copy, which must be far more than any cache holds.
_SIZES = {"cuda": (8192, 1 << 30), "cpu": (512, 1 << 26)}


def main(device: str, seconds: str) -> None:
    """Prints the figures, or what is lacking."""
    try:
        torch = importlib.import_module("torch")
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        reply: dict[str, Any] = {"lacking": "torch"}
    else:
        usable = device == "cpu" or torch.cuda.is_available()
        reply = measure(torch, device, float(seconds)) if usable else {"lacking": "device"}
        reply["torch"] = str(torch.__version__)
    print(f"\n{MARK}{json.dumps(reply)}")


def measure(torch: Any, device: str, seconds: float) -> dict[str, Any]:
    side, copied = _SIZES[device]
    is_card = device == "cuda"
    finish = torch.cuda.synchronize if is_card else lambda: None
    precision = "float16" if is_card else "float32"
    if is_card:
        # By the card's size and not by what is free, so that its results stay comparable.
        while copied > torch.cuda.get_device_properties(0).total_memory / 6:
            copied //= 2
    # Random values: zeros draw less power, and so run faster than real work.
    left, right, product = (torch.randn(side, side, device=device, dtype=getattr(torch, precision)) for __ in range(3))
    products = rate(lambda: torch.mm(left, right, out=product), finish, seconds)
    left = right = product = None
    source, target = (torch.randn(copied // 4, device=device, dtype=torch.float32) for __ in range(2))
    # Not `copy_`, which the driver may give to a copy engine that is slower than the memory.
    copies = rate(lambda: torch.neg(source, out=target), finish, seconds / 2)
    return {
        "tflops": products * 2 * side**3 / 1e12,
        "bandwidth_gbs": copies * 2 * copied / 1e9,  # Each byte is read and written.
        "method": f"{precision} {side}x{side}, {copied >> 20} MiB",
    }


def rate(operation: Callable[[], object], finish: Callable[[], None], seconds: float) -> float:
    """Operations a second, as the median of several rounds. A card only queues them, so each round waits for it."""

    def timed(count: int) -> float:
        finish()
        started = time.perf_counter()
        for __ in range(count):
            operation()
        finish()
        return time.perf_counter() - started

    timed(1)  # Loads the library and picks a kernel.
    count, warmed = 1, 0.0
    while warmed < seconds / 3:  # The clock rises from idle, and then settles under the power limit.
        taken = max(timed(count), 1e-6)
        warmed += taken
        count = min(math.ceil(count * seconds / _ROUNDS / taken), 4 * count, _MOST_QUEUED)
    return statistics.median(count / timed(count) for __ in range(_ROUNDS))
