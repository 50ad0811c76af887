"""Writing a fitted network as an ONNX file, with its card."""

import hashlib
import logging
import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from plyodds_common.tournament.base import FrozenModel
from plyodds_pricer.models.light import CARD_KEY


def version_of(tier: str, network: nn.Module) -> str:
    weights = b"".join(each.numpy().tobytes() for each in network.state_dict().values())
    return f"{tier}-{hashlib.sha256(weights).hexdigest()[:8]}"


def onnx_bytes(
    network: nn.Module, examples: Mapping[str, Tensor], outputs: Sequence[str], card: FrozenModel
) -> bytes:
    """An input whose example has more than one row may have any number."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=outputs,
            dynamic_shapes=[{0: "rows"} if len(each) > 1 else None for each in examples.values()],
            opset_version=18,
            verbose=False,
        )
    assert program
    model = program.model_proto
    # The exporter notes where each step came from, which would tie the file to one machine.
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    model.metadata_props.add(key=CARD_KEY, value=card.model_dump_json())
    content: bytes = model.SerializeToString()
    return content
