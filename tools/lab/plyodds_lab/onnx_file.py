"""Writing fitted networks as one ONNX file."""

import numpy as np
from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

from plyodds_lab.fit_model import MATE_POWER, RATING_COLUMNS, SCORE_COLUMN, Fitted
from plyodds_lab.network import Array, Network
from plyodds_pricer.features import NAMES
from plyodds_pricer.model import ANCHOR, CARD_KEY, ENGINE, INPUT, PRICE, ModelCard

_OPSET, _IR_VERSION = 17, 8


def onnx_bytes(fitted: Fitted, card: ModelCard) -> bytes:
    nodes: list[NodeProto] = []
    weights: list[TensorProto] = []

    def node(kind: str, *inputs: str | Array, output: str | None = None) -> str:
        names = []
        for given in inputs:
            if not isinstance(given, str):
                weights.append(numpy_helper.from_array(given.astype("f4"), f"w{len(weights)}"))
            names.append(given if isinstance(given, str) else weights[-1].name)
        nodes.append(helper.make_node(kind, names, [output or f"t{len(nodes)}"]))
        return str(nodes[-1].output[0])

    columns = np.eye(len(NAMES))
    score = node("MatMul", INPUT, columns[:, [SCORE_COLUMN]])
    undecided = node("Sub", np.ones(1), node("Mul", score, score))
    ratings = columns[RATING_COLUMNS].sum(axis=0)
    fade = node("Add", 1 - ratings, node("Mul", ratings, node("Mul", undecided, undecided)))
    faded = node("Mul", INPUT, fade)
    mate = node("Pow", score, np.array([MATE_POWER]))
    shaped = node("Add", faded, node("Mul", mate, columns[SCORE_COLUMN]))

    def logits(network: Network) -> str:
        """Both views at once, reading only the leading features that the network has."""
        linear, hidden, output = zip(*network.views(), strict=True)
        unread = ((0, len(NAMES) - len(network.mirror)), (0, 0))
        inputs = node("Gemm", shaped, np.pad(np.hstack(hidden), unread), np.tile(network.bias, 2))
        units = node("Mul", inputs, node("Sigmoid", inputs))
        return node(
            "Gemm", units, np.vstack(output), node("MatMul", shaped, np.pad(sum(linear), unread))
        )

    # Strong players resign before a mate shows, so there the ratings have nothing to teach.
    rated, engine = logits(fitted.anchor), logits(fitted.engine)
    anchor = node("Add", rated, node("Mul", node("Abs", mate), node("Sub", engine, rated)))
    correction = node("Mul", logits(fitted.correction), undecided)
    node("Softmax", node("Add", anchor, correction), output=PRICE)
    node("Softmax", anchor, output=ANCHOR)
    node("Softmax", engine, output=ENGINE)
    graph = helper.make_graph(
        nodes,
        "plyodds",
        [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["rows", len(NAMES)])],
        [
            helper.make_tensor_value_info(o, TensorProto.FLOAT, ["rows", 3])
            for o in (PRICE, ANCHOR, ENGINE)
        ],
        weights,
    )
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
    )
    helper.set_model_props(model, {CARD_KEY: card.model_dump_json()})
    checker.check_model(model)
    content: bytes = model.SerializeToString()
    return content
