"""From Keras to ONNX, so that extraction needs no TensorFlow."""

import os
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import onnx
import tensorflow as tf

from shelfwise.arrays import Array
from shelfwise.components.onnx import OnnxNetwork
from shelfwise.components.sequences import Batch, Sequences
from shelfwise.errors import ShelfwiseError
from shelfwise.training.neural.device import silenced
from shelfwise.training.neural.tables import shrink_tables
from shelfwise.training.neural.trainer import Network, signature

OPSET = 17
CHECKED_ROWS, PADDED_LENGTH_STEP = 48, 8
TOLERANCE = 2e-3


def scorer(network: Network, rows: Sequences) -> Callable[[Batch], Array]:
    """Run a Keras network as `OnnxNetwork` runs an exported one."""
    sample = rows.batch(np.arange(1))
    graph = tf.function(network, input_signature=[signature(sample)], autograph=False)
    return lambda batch: np.asarray(graph({name: batch[name] for name in sample}), np.float32)


def export(trained: Network, build: Callable[[], Network], rows: Sequences, path: Path) -> None:
    """Write the network, and refuse it unless it matches Keras, on a padded batch and on rows alone."""
    chosen = np.argsort(rows.lengths, kind="stable")[np.linspace(0, len(rows) - 1, CHECKED_ROWS).astype(int)]
    padded = rows.batch(chosen, PADDED_LENGTH_STEP)
    shortest = rows.batch(chosen[:1])
    os.environ["TF2ONNX_CATCH_ERRORS"] = "false"  # or it copies every weight before each of its dozens of passes
    with silenced(), tf.device("CPU"):
        import tf2onnx

        network = _plain_copy(trained, build, shortest)
        graph = tf.function(network, autograph=False)
        model, _ = tf2onnx.convert.from_function(graph, [signature(padded)], opset=OPSET)
        expected = np.asarray(graph(padded))
    _put_in_fixed_order(model.graph)
    path.write_bytes(model.SerializeToString(deterministic=True))

    exported = OnnxNetwork(path)
    alone = exported(shortest)[0]
    gap = max(np.abs(exported(padded) - expected).max(), np.abs(alone - expected[0, : len(alone)]).max())
    if not gap <= TOLERANCE:
        raise ShelfwiseError(f"The ONNX export differs from the Keras network by {gap:.2g}, so it was not accepted.")
    shrink_tables(model.graph)
    path.write_bytes(model.SerializeToString(deterministic=True))


def _put_in_fixed_order(graph: onnx.GraphProto) -> None:
    """tf2onnx names and orders nodes differently in each run. Number them by a walk back from the outputs."""
    makers = {output: node for node in graph.node for output in node.output}
    constants = {constant.name: constant for constant in graph.initializer}
    names = {name: name for name in ["", *(value.name for value in graph.input)]}
    fixed = onnx.GraphProto(name="network", input=graph.input)
    pending = [value.name for value in graph.output]
    while pending:
        name = pending.pop()
        if name in names:
            continue
        if name in constants:
            fixed.initializer.append(constants[name])
            fixed.initializer[-1].name = names[name] = f"constant{len(names)}"
        elif unnamed := [each for each in makers[name].input if each not in names]:
            pending += [name, *unnamed]
        else:
            node = makers[name]
            names |= {output: f"value{len(names)}.{at}" for at, output in enumerate(node.output) if output}
            inputs = [names[each] for each in node.input]
            outputs = [names[each] for each in node.output]
            fixed.node.add(op_type=node.op_type, input=inputs, output=outputs, attribute=node.attribute)
    fixed.output.extend(onnx.ValueInfoProto(name=names[value.name], type=value.type) for value in graph.output)
    for value in (*fixed.input, *fixed.output):
        for size in value.type.tensor_type.shape.dim:
            size.ClearField("dim_param")
    graph.CopyFrom(fixed)


def _plain_copy(trained: Network, build: Callable[[], Network], sample: Batch) -> Network:
    """The same weights in float32, with no cuDNN kernels, which have no ONNX form."""
    keras.config.set_dtype_policy("float32")
    network = build()
    for layer in network._flatten_layers():
        if hasattr(layer, "use_cudnn"):
            layer.use_cudnn = False
    network(sample)
    network.set_weights(trained.get_weights())
    return network
