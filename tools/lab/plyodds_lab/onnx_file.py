"""Writing fitted networks as one ONNX file."""

from collections.abc import Sequence

import numpy as np
from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

from plyodds_common.tournament import Record
from plyodds_lab.fit_model import MATE_POWER, RATING_COLUMNS, SCORE_COLUMN, Fitted
from plyodds_lab.network import Array, Network
from plyodds_pricer.features import NAMES
from plyodds_pricer.full_model import CORRECTION, FullCard
from plyodds_pricer.model import ANCHOR, CARD_KEY, ENGINE, INPUT, PRICE, ModelCard

_OPSET, _IR_VERSION = 17, 8


class _Graph:
    def __init__(self, width: int) -> None:
        self._width = width
        self._nodes: list[NodeProto] = []
        self._weights: list[TensorProto] = []

    def node(self, kind: str, *inputs: str | Array, output: str | None = None) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(kind, names, [output or f"t{len(self._nodes)}"]))
        return str(self._nodes[-1].output[0])

    def logits(self, network: Network, features: str, output: str | None = None) -> str:
        """Both views at once, reading only the leading features that the network has."""
        node, (linear, hidden, heads) = self.node, zip(*network.views(), strict=True)
        unread = ((0, self._width - len(network.mirror)), (0, 0))
        inputs = node("Gemm", features, np.pad(np.hstack(hidden), unread), np.tile(network.bias, 2))
        units = node("Mul", inputs, node("Sigmoid", inputs))
        direct = node("MatMul", features, np.pad(sum(linear), unread))
        return node("Gemm", units, np.vstack(heads), direct, output=output)

    def to_bytes(self, outputs: Sequence[str], card: Record) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "plyodds",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["rows", self._width])],
            [helper.make_tensor_value_info(o, TensorProto.FLOAT, ["rows", 3]) for o in outputs],
            self._weights,
        )
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
        )
        helper.set_model_props(model, {CARD_KEY: card.model_dump_json()})
        checker.check_model(model)
        content: bytes = model.SerializeToString()
        return content

    def _constant(self, values: Array) -> str:
        self._weights.append(numpy_helper.from_array(values.astype("f4"), f"w{len(self._weights)}"))
        return str(self._weights[-1].name)


def full_onnx_bytes(correction: Network, card: FullCard) -> bytes:
    graph = _Graph(len(card.features))
    return graph.to_bytes([graph.logits(correction, INPUT, CORRECTION)], card)


def onnx_bytes(fitted: Fitted, card: ModelCard) -> bytes:
    graph = _Graph(len(NAMES))
    node = graph.node
    columns = np.eye(len(NAMES))
    score = node("MatMul", INPUT, columns[:, [SCORE_COLUMN]])
    undecided = node("Sub", np.ones(1), node("Mul", score, score))
    ratings = columns[RATING_COLUMNS].sum(axis=0)
    fade = node("Add", 1 - ratings, node("Mul", ratings, node("Mul", undecided, undecided)))
    faded = node("Mul", INPUT, fade)
    mate = node("Pow", score, np.array([MATE_POWER]))
    shaped = node("Add", faded, node("Mul", mate, columns[SCORE_COLUMN]))

    # Strong players resign before a mate shows, so there the ratings have nothing to teach.
    rated, engine = graph.logits(fitted.anchor, shaped), graph.logits(fitted.engine, shaped)
    anchor = node("Add", rated, node("Mul", node("Abs", mate), node("Sub", engine, rated)))
    correction = node("Mul", graph.logits(fitted.correction, shaped), undecided)
    node("Softmax", node("Add", anchor, correction), output=PRICE)
    node("Softmax", anchor, output=ANCHOR)
    node("Softmax", engine, output=ENGINE)
    return graph.to_bytes((PRICE, ANCHOR, ENGINE), card)
