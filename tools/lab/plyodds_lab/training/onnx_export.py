"""Writing fitted networks as one ONNX file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

from plyodds_common.tournament.model import FrozenModel
from plyodds_lab.training.decisive_scores import EDGE, OUTPUT, UNFITTED, DecisiveScores
from plyodds_lab.training.light.fit import MATE_POWER, RATING_COLUMNS, SCORE_COLUMN, Fitted
from plyodds_lab.training.mlp import Array, Mlp
from plyodds_pricer.features.light import DECISIVE, NAMES
from plyodds_pricer.models.full import CORRECTION, FullCard
from plyodds_pricer.models.light import ANCHOR, CARD_KEY, ENGINE, INPUT, PRICE, ModelCard

_OPSET, _IR_VERSION = 17, 8
_SCORE = NAMES[SCORE_COLUMN]


class _Graph:
    def __init__(self, width: int) -> None:
        self._width = width
        self._nodes: list[NodeProto] = []
        self._weights: list[TensorProto] = []

    def node(
        self, kind: str, *inputs: str | Array, output: str | None = None, **attributes: Any
    ) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = output or f"t{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def column(self, name: str) -> str:
        return self.node("MatMul", INPUT, _only(name)[:, None])

    def logits(self, network: Mlp, features: str, output: str | None = None) -> str:
        """Both views at once, reading only the leading features that the network has."""
        node, (linear, hidden, heads) = self.node, zip(*network.views(), strict=True)
        unread = ((0, self._width - len(network.mirror)), (0, 0))
        inputs = node("Gemm", features, np.pad(np.hstack(hidden), unread), np.tile(network.bias, 2))
        units = node("Mul", inputs, node("Sigmoid", inputs))
        direct = node("MatMul", features, np.pad(sum(linear), unread))
        return node("Gemm", units, np.vstack(heads), direct, output=output)

    def to_bytes(self, outputs: Sequence[str], card: FrozenModel) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "plyodds",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["rows", self._width])],
            [helper.make_tensor_value_info(o, TensorProto.FLOAT, ["rows", None]) for o in outputs],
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


def full_onnx_bytes(correction: Mlp, card: FullCard) -> bytes:
    graph = _Graph(len(card.features))
    return graph.to_bytes([graph.logits(correction, INPUT, CORRECTION)], card)


def onnx_bytes(fitted: Fitted, card: ModelCard, rout: DecisiveScores = UNFITTED) -> bytes:
    graph = _Graph(len(NAMES))
    node, score = graph.node, graph.column(_SCORE)
    mate = node("Pow", score, np.array([MATE_POWER]))
    capped = node("Clip", score, np.array(-DECISIVE), np.array(DECISIVE))
    excess = node("Div", node("Sub", score, capped), np.array(1 - DECISIVE))
    whole, held = _shaped(graph, score, node("Add", score, mate)), _shaped(graph, capped, capped)
    engine = graph.logits(fitted.engine, whole)

    def toward(goal: str, logits: str, share: str) -> str:
        return node("Add", logits, node("Mul", node("Abs", share), node("Sub", goal, logits)))

    # Strong players resign before such scores show, so there only the score has much to teach.
    anchor = toward(engine, graph.logits(fitted.anchor, whole), excess)
    correction = node("Mul", graph.logits(fitted.correction, held), _undecided(graph, capped))
    price = node("Add", graph.logits(fitted.anchor, held), correction)
    white_leads = node("Greater", score, np.zeros(1))
    mated = node("Where", white_leads, np.log(rout.mate), np.log(rout.mate[::-1]))
    lasting = _rout_terms(graph, excess)
    price = node("Gemm", lasting, np.outer(rout.weights, EDGE), toward(mated, price, mate))
    for logits, output in ((price, PRICE), (anchor, ANCHOR), (engine, ENGINE)):
        node("Softmax", logits, output=output)
    return graph.to_bytes((PRICE, ANCHOR, ENGINE, OUTPUT), card)


def _only(name: str) -> Array:
    return np.eye(len(NAMES))[NAMES.index(name)]


def _undecided(graph: _Graph, score: str) -> str:
    return graph.node("Sub", np.ones(1), graph.node("Mul", score, score))


def _shaped(graph: _Graph, score: str, shown_score: str) -> str:
    """The features as the networks were fitted on them: the ratings fade as the score grows."""
    node, undecided = graph.node, _undecided(graph, score)
    ratings = np.eye(len(NAMES))[RATING_COLUMNS].sum(axis=0)
    faded = node("Mul", ratings, node("Mul", undecided, undecided))
    others = node("Mul", INPUT, node("Add", 1 - ratings - _only(_SCORE), faded))
    return node("Add", others, node("Mul", shown_score, _only(_SCORE)))


def _rout_terms(graph: _Graph, excess: str) -> str:
    node, deep = graph.node, graph.column("deep")
    lead_before = node("Relu", node("Mul", node("Sign", excess), graph.column("lead_previous")))
    lasting = node("Mul", excess, node("Pow", lead_before, np.array([4])))
    terms = (node("Mul", lasting, kind) for kind in (node("Sub", np.ones(1), deep), deep))
    return node("Concat", *terms, output=OUTPUT, axis=1)
