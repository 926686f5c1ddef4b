"""Write a trained network as a model folder."""

import logging
import warnings
from dataclasses import replace
from pathlib import Path

import onnx
import torch
from safetensors.torch import save

from inspection.vision.card import GRAPH_FILE, WEIGHTS_FILE, Card, file_digests, write_card
from inspection.vision.level import GRID_PX
from inspection.vision.strip_net import StripNet


def export(network: StripNet, card: Card, folder: Path) -> Card:
    folder.mkdir(parents=True, exist_ok=True)
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    (folder / WEIGHTS_FILE).write_bytes(save(network.state_dict()))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            (torch.zeros(1, 3, 4 * GRID_PX, 16 * GRID_PX),),
            output_names=["fine", "coarse"],
            dynamic_shapes=({2: GRID_PX * torch.export.Dim("rows"), 3: GRID_PX * torch.export.Dim("columns")},),
            verbose=False,
        )
    assert program is not None
    onnx.save(_without_source_notes(program.model_proto), folder / GRAPH_FILE)
    card = replace(card, sha256=file_digests(folder))
    write_card(card, folder)
    return card


def _without_source_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter notes stack traces, with the paths of the training machine, on every node."""
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # type: ignore[attr-defined]
    return model
