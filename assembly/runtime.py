"""Starts TensorFlow quietly, and sets it up for a few large calls on a few cores."""

import contextlib
import ctypes
import importlib
import os
import sys
import threading
from collections.abc import Iterator

from ..core.errors import SparringError, check_count
from ..core.quiet import held_stderr
from ..training.devices import choose_gpu

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.
_STARTING = threading.Lock()


def start_tensorflow(
    threads: int | None = None, threads_per_op: int | None = None, onednn: bool | None = None
) -> None:
    """Call before importing a module that needs TensorFlow. If it is loaded, its set-up stays."""
    if threads is not None:
        check_count("threads", threads, high=1024)
    with _STARTING:
        if "tensorflow" not in sys.modules:
            _import_tensorflow(threads_per_op, onednn)
        _set_up_keras()
    import tensorflow as tf

    if threads is not None:
        try:
            tf.config.threading.set_intra_op_parallelism_threads(min(threads, threads_per_op or threads))
            tf.config.threading.set_inter_op_parallelism_threads(threads)
        except RuntimeError:
            raise SparringError(
                "TensorFlow is already running in this process: its threads are fixed."
            ) from None


def limit_threads_per_op(limit: int) -> None:
    """For a limit that depends on the game. If TensorFlow has run already, its set-up stays."""
    import tensorflow as tf

    before = tf.config.threading.get_intra_op_parallelism_threads()
    with contextlib.suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(min(limit, before or limit))


def use_device(request: str) -> str:
    """Shows TensorFlow only the GPU to train on, if any, and names the device."""
    import tensorflow as tf

    gpus = tf.config.list_physical_devices("GPU")
    index = choose_gpu(request, len(gpus))
    chosen = [] if index is None else [gpus[index]]
    try:
        tf.config.set_visible_devices(chosen, "GPU")
        for gpu in chosen:
            tf.config.experimental.set_memory_growth(gpu, True)
    except RuntimeError:
        if tf.config.get_visible_devices("GPU")[:1] != chosen:
            raise SparringError(
                "TensorFlow is already running in this process: its device is fixed."
            ) from None
    return "CPU" if index is None else f"GPU {index}"


def _import_tensorflow(threads_per_op: int | None, onednn: bool | None) -> None:
    if threads_per_op is not None:
        check_count("Run.threads_per_op", threads_per_op, high=1024)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if onednn is not None:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1" if onednn else "0")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # For commands that choose no device.
    _keep_freed_memory()
    with held_stderr(shown_on_failure=True), _keras_on_tensorflow():
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        tf.config.list_physical_devices()
    # Fused oneDNN kernels are compiled anew for each batch size, and a bot's batches vary all the time.
    tf.config.optimizer.set_experimental_options({"remapping": False})
    if threads_per_op is not None:
        tf.config.threading.set_intra_op_parallelism_threads(threads_per_op)


@contextlib.contextmanager
def _keras_on_tensorflow() -> Iterator[None]:
    """Keras picks its backend as it is imported. The user's other programs keep theirs."""
    before, os.environ["KERAS_BACKEND"] = os.environ.get("KERAS_BACKEND"), "tensorflow"
    try:
        yield
        importlib.import_module("keras")
    finally:
        os.environ.pop("KERAS_BACKEND")
        os.environ.update({} if before is None else {"KERAS_BACKEND": before})


def _set_up_keras() -> None:
    """keras.json may say otherwise, for other work."""
    if "keras" not in sys.modules:
        with _keras_on_tensorflow():
            pass
    import keras

    if (backend := keras.config.backend()) != "tensorflow":
        raise SparringError(
            f"This process has loaded Keras for {backend}. Set KERAS_BACKEND=tensorflow before importing it."
        )
    keras.config.set_image_data_format("channels_last")
    if keras.config.floatx() != "float32":
        keras.config.set_floatx("float32")
        keras.config.set_dtype_policy("float32")


def _keep_freed_memory() -> None:
    """Without this, glibc hands each large tensor back to the kernel, and the next one faults in anew."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
