"""Which GPU a process should use. Pure functions: nothing here looks at the machine."""

import re

from ..core.errors import SparringError, install_command

LEARNER_PROCESS = 0


def gpu_for(process: int, gpus: int) -> int | None:
    """The learner has GPU 0 to itself, and workers 1, 2, ... share the rest evenly. One GPU serves all."""
    if gpus == 0:
        return None
    return 0 if process == LEARNER_PROCESS or gpus == 1 else 1 + (process - 1) % (gpus - 1)


def choose_gpu(request: str, gpus: int) -> int | None:
    """The learner's GPU for a --device value, or None for the CPU."""
    match = re.fullmatch(r"auto|cpu|gpu(?::(\d{1,4}))?", request.strip().lower())
    if not match:
        raise SparringError(f"The device must be auto, cpu, gpu or gpu:N, not {request!r}.")
    if match[0] in ("auto", "cpu"):
        return gpu_for(LEARNER_PROCESS, gpus if match[0] == "auto" else 0)
    if (index := int(match[1] or 0)) >= gpus:
        raise SparringError(
            f"There is no GPU {index}: TensorFlow sees {gpus}. "
            f"For CUDA's libraries, run: {install_command('gpu')}"
        )
    return index
