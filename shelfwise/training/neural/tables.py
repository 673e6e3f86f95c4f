"""Embedding tables are nearly all of a network's size, and lose nothing that matters in 8 bits."""

import onnx
from onnx import helper, numpy_helper

from shelfwise.training.weights import rounded_rows

MIN_ROWS = 256


def shrink_tables(graph: onnx.GraphProto) -> None:
    """Each row is rounded on a scale of its own, and scaled back when it is looked up."""
    constants = {constant.name: constant for constant in graph.initializer}
    nodes, shrunk = [], set()
    for node in graph.node:
        if not _is_lookup(node, constants):
            nodes.append(node)
            continue
        (name, ids), (found,) = node.input, node.output
        if name not in shrunk:  # a table may be looked up several times
            shrunk.add(name)
            table, scales = rounded_rows(numpy_helper.to_array(constants[name]))
            graph.initializer.append(numpy_helper.from_array(table, f"{name}.table"))
            graph.initializer.append(numpy_helper.from_array(scales[:, None], f"{name}.scales"))
        nodes += [
            helper.make_node("Gather", [f"{name}.table", ids], [f"{found}.bytes"]),
            helper.make_node("Gather", [f"{name}.scales", ids], [f"{found}.scale"]),
            helper.make_node("Cast", [f"{found}.bytes"], [f"{found}.floats"], to=onnx.TensorProto.FLOAT),
            helper.make_node("Mul", [f"{found}.floats", f"{found}.scale"], [found]),
        ]
    used = {name for node in nodes for name in node.input}
    kept = [constant for constant in graph.initializer if constant.name in used]
    graph.CopyFrom(
        onnx.GraphProto(name=graph.name, input=graph.input, output=graph.output, node=nodes, initializer=kept)
    )


def _is_lookup(node: onnx.NodeProto, constants: dict[str, onnx.TensorProto]) -> bool:
    if node.op_type != "Gather" or any(each.name == "axis" and each.i for each in node.attribute):
        return False
    table = constants.get(node.input[0])
    if table is None or table.data_type != onnx.TensorProto.FLOAT:
        return False
    return len(table.dims) == 2 and table.dims[0] >= MIN_ROWS
