"""Stands in for PyTorch on a card, under a simulated clock.

As on a real card, work is only queued, the first call is slow, and the clock starts low. So a program that does not
synchronise or warm up gets the wrong figures. cards.json beside this file has each UUID's TFLOPS and GB/s, or an error.
"""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

__version__ = "2.5.1+stand.in"
float16, float32 = 2, 4

_card = json.loads(Path(__file__).with_name("cards.json").read_text()).get(os.environ["CUDA_VISIBLE_DEVICES"])
_clock = SimpleNamespace(now=0.0, queued=0.0, worked=0.0)


def _now():
    _clock.now += 1e-7
    return _clock.now


def _queue(seconds):
    _clock.queued += seconds * (1 if _clock.worked > 0.3 else 2) + (0 if _clock.worked else 0.8)
    _clock.worked += seconds


def _synchronize():
    _clock.now, _clock.queued = _clock.now + _clock.queued, 0.0


def randn(*shape, device, dtype):
    assert device == "cuda"
    if isinstance(_card, str):
        raise RuntimeError(_card)
    return SimpleNamespace(shape=shape, item_bytes=dtype)


def mm(left, right, out):
    _queue(2 * left.shape[0] * left.shape[1] * right.shape[1] / (_card[0] * 1e12))


def neg(source, out):
    _queue((source.shape[0] * source.item_bytes + out.shape[0] * out.item_bytes) / (_card[1] * 1e9))


time.perf_counter = _now
cuda = SimpleNamespace(
    is_available=lambda: _card is not None,
    synchronize=_synchronize,
    get_device_properties=lambda index: SimpleNamespace(total_memory=80 << 30),
)
