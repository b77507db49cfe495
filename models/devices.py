"""Where the model runs, and at what precision."""

import ctypes
import os
import shutil
import subprocess
import sys
from functools import cache

import torch

CUDA_WHEELS = "https://download.pytorch.org/whl/cu"

# oneDNN and torch each keep the code for 1,024 shapes of bfloat16 product, half a gigabyte in all,
# and replacing it fragments the heap without end. Only the layers of one batch share shapes.
for cache_size in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(cache_size, "64")


@cache
def best_device() -> torch.device:
    if torch.cuda.is_available() and _cuda_failure() is None:
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@cache
def _cuda_failure() -> RuntimeError | None:
    """A build can see a card and still have no kernels for it, or no room on it."""
    try:
        torch.ones(1, device="cuda").sum().item()
    except RuntimeError as error:
        return error
    return None


def is_gpu_full(error: BaseException) -> bool:
    """Only CUDA's allocator raises the class meant for this; cuBLAS, cuDNN and MPS just say so."""
    said = any(words in str(error) for words in ("out of memory", "_ALLOC_FAILED"))
    return isinstance(error, torch.OutOfMemoryError) or (isinstance(error, RuntimeError) and said)


@cache
def precision(device: torch.device) -> torch.dtype:
    """Half precision only where the hardware has it: emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


def autocast(device: torch.device) -> torch.autocast:
    dtype = precision(device)
    if dtype == torch.float32:
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, dtype=dtype)


def release_memory() -> None:
    """Hand back what has been freed. glibc seldom reuses the hole that a tensor leaves."""
    torch.cuda.empty_cache()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    else:
        name = "Apple GPU" if device.type == "mps" else "CPU"
    return f"{name}, {str(precision(device)).removeprefix('torch.')}"


def unused_gpu_advice() -> str | None:
    """What to run if the machine has an NVIDIA card that this torch cannot use."""
    tool = shutil.which("nvidia-smi")
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if tool is None or hidden or best_device().type == "cuda":
        return None
    if torch.cuda.is_available() and is_gpu_full(_cuda_failure() or Exception()):
        return "The GPU was full, so learning uses the CPU. Free its memory and start again."
    query = [tool, "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]
    try:
        reply = subprocess.run(query, capture_output=True, encoding="utf-8", timeout=10, check=True)
        name, driver, capability = reply.stdout.splitlines()[0].rsplit(", ", 2)
        # CUDA 13 needs a 580 driver and dropped the cards before Turing.
        modern = int(driver.split(".")[0]) >= 580 and float(capability) >= 7.5
    except (OSError, subprocess.SubprocessError, IndexError, ValueError):
        return None
    build = "130" if modern else "126"
    version = torch.__version__.split("+")[0]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    shell = " (in PowerShell, put & before it)" if " " in python and os.name == "nt" else ""
    return (
        f"This machine has a GPU ({name}), but the installed torch cannot use it. "
        f"Quit Spanloop, run this command{shell} and start again:\n"
        f"{python} -m pip install torch=={version}+cu{build} "
        f"--index-url {CUDA_WHEELS}{build}"
    )
