"""Check that the device asked for is there. Nothing falls back to the CPU."""

import re

from peakspread.errors import InputError


def check_device(device: str) -> None:
    """Raise an `InputError` unless `device` is "cpu", or "cuda" or "cuda:N" for a GPU that PyTorch finds."""
    if device == "cpu":
        return
    named = re.fullmatch(r"cuda(?::(0|[1-9][0-9]*))?", str(device))
    if not named:
        raise InputError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}.")
    try:
        import torch
    except ImportError:
        raise InputError(
            f"Device {device!r} needs PyTorch, from the `gpu` extra. "
            "In peakspread's source folder, run: pip install '.[gpu]'"
        ) from None
    if not torch.cuda.is_available():
        raise InputError(
            f"Device {device!r} needs a CUDA GPU, and PyTorch {torch.__version__} finds none. "
            "Check the driver and that this PyTorch is built for CUDA, or use device 'cpu'."
        )
    number = int(named[1] or 0)
    last = torch.cuda.device_count() - 1
    if number > last:
        raise InputError(f"There is no device {device!r}: the last is 'cuda:{last}'.")
