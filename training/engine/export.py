"""Write a trained network as a model folder."""

import logging
import shutil
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import onnx
import torch
from safetensors.torch import save
from torch import nn

from inspection.vision.arrays import Pixels
from inspection.vision.imaging.level import GRID_PX
from inspection.vision.nets.card import Card, StripCard
from inspection.vision.nets.model_folder import GRAPH_FILE, WEIGHTS_FILE, file_digests, write_card
from inspection.vision.nets.networks import INPUT_PX

from .quantise import quantise

CardType = TypeVar("CardType", bound=Card)


def export(network: nn.Module, card: CardType, folder: Path, strips: Iterable[Pixels] = ()) -> CardType:
    """Write the weights, graph and card. A strip network's graph is in integers, scaled on these strips."""
    folder.mkdir(parents=True, exist_ok=True)
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    (folder / WEIGHTS_FILE).write_bytes(save(network.state_dict()))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(network, verbose=False, **_signature(card))
    assert program is not None
    model = _without_source_notes(program.model_proto)
    if isinstance(card, StripCard):
        quantise(model, strips)
    onnx.save(model, folder / GRAPH_FILE)
    return _sealed(card, folder)


def copy_network(source: Path, card: CardType, folder: Path) -> CardType:
    """Write a card beside another model's weights and graph. Scaled anew, a graph would give slightly other maps."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in (WEIGHTS_FILE, GRAPH_FILE):
        shutil.copyfile(source / name, folder / name)
    return _sealed(card, folder)


def _sealed(card: CardType, folder: Path) -> CardType:
    card = replace(card, sha256=file_digests(folder))
    write_card(card, folder)
    return card


def _signature(card: Card) -> dict[str, Any]:
    if not isinstance(card, StripCard):
        return {"args": (torch.zeros(1, 3, INPUT_PX, INPUT_PX),), "output_names": ["logits", "strangeness"]}
    return {
        "args": (torch.zeros(1, 3, 4 * GRID_PX, 16 * GRID_PX),),
        "output_names": ["fine", "coarse"],
        "dynamic_shapes": ({2: GRID_PX * torch.export.Dim("rows"), 3: GRID_PX * torch.export.Dim("columns")},),
    }


def _without_source_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter notes stack traces, with the paths of the training machine, on every node."""
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # type: ignore[attr-defined]
    return model
