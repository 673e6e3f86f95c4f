"""Load Keras quietly, on the right devices."""

import logging
import os
import platform
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Literal

from shelfwise.errors import ShelfwiseError

log = logging.getLogger(__name__)

Device = Literal["auto", "gpu", "cpu"]


@contextmanager
def silenced() -> Iterator[None]:
    """Hold back what native libraries print. It is shown only if the block fails."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with tempfile.TemporaryFile() as held, warnings.catch_warnings(action="ignore"):
        for stream in saved:
            os.dup2(held.fileno(), stream)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(saved[2], held.read())
            raise
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            for stream, original in saved.items():
                os.dup2(original, stream)
                os.close(original)


def start_keras(device: Device, mixed_precision: bool, seed: int) -> AbstractContextManager[object]:
    """Import and set up Keras. Build and train networks inside the scope that this returns."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if platform.machine() == "x86_64":
        # TensorFlow turns these kernels on for Intel's newer processors only. They are faster on AMD's too.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    if device == "cpu":
        os.environ |= {"CUDA_VISIBLE_DEVICES": "-1", "JAX_PLATFORMS": "cpu"}
    with silenced():
        import keras

        gpus, scope = _jax_devices() if keras.backend.backend() == "jax" else _tensorflow_devices()
    if device == "gpu" and not gpus:
        raise ShelfwiseError(
            f"training.device is 'gpu', but {keras.backend.backend()} sees no GPU. "
            "Install the 'gpu' extra and check the driver with nvidia-smi, or set training.device to 'auto'."
        )
    # Keras looks for an overflow of float16 on the first GPU only, so one on another would put NaN in the weights.
    half = gpus == 1 and mixed_precision
    keras.config.set_dtype_policy("mixed_float16" if half else "float32")
    keras.utils.set_random_seed(seed)
    where = {0: "the CPU", 1: "1 GPU"}.get(gpus, f"{gpus} GPUs")
    log.info(f"training on {where}, in mixed precision" if half else f"training on {where}")
    return scope


def _tensorflow_devices() -> tuple[int, AbstractContextManager[object]]:
    import tensorflow as tf

    tf.get_logger().setLevel(logging.ERROR)
    gpus = tf.config.list_physical_devices("GPU")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)
    if not gpus:
        tf.config.experimental.enable_op_determinism()
    return len(gpus), tf.distribute.MirroredStrategy().scope() if len(gpus) > 1 else nullcontext()


def _jax_devices() -> tuple[int, AbstractContextManager[object]]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax
    import keras

    gpus = jax.device_count() if jax.default_backend() == "gpu" else 0
    return gpus, keras.distribution.DataParallel(auto_shard_dataset=False).scope() if gpus > 1 else nullcontext()
