"""A model folder: weights for torch, a graph for OpenVINO, and the card that says how to read their maps."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
CARD_FILE, WEIGHTS_FILE, GRAPH_FILE = "card.json", "model.safetensors", "model.onnx"
FILES = CARD_FILE, WEIGHTS_FILE, GRAPH_FILE
STARTER_FOLDER = Path(__file__).parent / "starter"

FINE_STRIDE, COARSE_STRIDE = 2, 8
GAUGE_READINGS = 15


class UnusableModel(Exception):
    pass


@dataclass(frozen=True)
class Thresholds:
    grow: float = 0.5  # a finding covers the map above this
    score: float = 0.5  # and is kept if it peaks above this
    min_length_mm: float = 0.0


@dataclass(frozen=True)
class Gauge:
    """The numbers of the formula in `gauge.py`: one hidden layer over standardised readings."""

    mean: list[float]
    spread: list[float]
    hidden: list[list[float]]
    hidden_bias: list[float]
    output: list[float]
    output_bias: float


@dataclass(frozen=True)
class Layer:
    """One map of the network, and the classes that it outlines."""

    name: str
    classes: tuple[str, ...]
    periodic: bool  # periodic marks have a coarse map; all others a fine one
    channel: int
    naming_channel: int | None = None  # with several classes, the first of the coarse maps that tell them apart
    thresholds: Thresholds = Thresholds()
    gauge: Gauge | None = None

    @property
    def stride(self) -> int:
        return COARSE_STRIDE if self.periodic else FINE_STRIDE


@dataclass(frozen=True)
class Card:
    name: str
    mm_per_px: float
    widths: tuple[int, ...]
    layers: tuple[Layer, ...]
    task: str = "damage"
    network: str = "strip"
    format_version: int = FORMAT_VERSION
    sha256: dict[str, str] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    limits: tuple[str, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(name for layer in self.layers for name in layer.classes)

    @property
    def map_counts(self) -> tuple[int, int]:
        """Fine and coarse. There is at least one of each, so that every strip network has both outputs."""
        fine = sum(not layer.periodic for layer in self.layers)
        naming = sum(len(layer.classes) for layer in self.layers if layer.naming_channel is not None)
        return max(fine, 1), max(len(self.layers) - fine + naming, 1)


def file_digests(folder: Path) -> dict[str, str]:
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in (WEIGHTS_FILE, GRAPH_FILE)}


def write_card(card: Card, folder: Path) -> None:
    text = json.dumps(asdict(card), indent=1, ensure_ascii=False)
    text = re.sub(r"\[\n[-\d.,e\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text)  # a list to a line
    (folder / CARD_FILE).write_bytes(f"{text}\n".encode())


def read_card(folder: Path) -> Card:
    try:
        values = json.loads((folder / CARD_FILE).read_bytes())
        if values["format_version"] != FORMAT_VERSION:
            raise UnusableModel(
                f"{folder}: the model has format {values['format_version']}; upgrade Timberweb to use it."
            )
        layers = tuple(map(_read_layer, values["layers"]))
        card = Card(**values | {"layers": layers, "widths": tuple(values["widths"]), "limits": tuple(values["limits"])})
        _check_values(card)
        digests = file_digests(folder)
    except OSError as error:
        raise UnusableModel(f"{error.filename}: {error.strerror}. A model folder holds {', '.join(FILES)}.") from None
    except (ValueError, KeyError, TypeError):
        raise UnusableModel(f"{folder / CARD_FILE} is damaged, or is not a Timberweb model card.") from None
    if digests != card.sha256:
        raise UnusableModel(f"{folder}: the model's files do not match its card. Copy the folder again.")
    return card


def _read_layer(values: dict[str, Any]) -> Layer:
    layer = Layer(**values)
    gauge = Gauge(**values["gauge"]) if values["gauge"] else None
    return replace(layer, classes=tuple(layer.classes), thresholds=Thresholds(**values["thresholds"]), gauge=gauge)


def _check_values(card: Card) -> None:
    fine, coarse = card.map_counts
    sound = (
        (card.task, card.network) == ("damage", "strip") and 0.1 <= card.mm_per_px <= 2 and 0 < len(card.name) <= 200
    )
    for layer in card.layers:
        limits = layer.thresholds
        sound &= 0 < limits.grow < 1 and 0 < limits.score < 1 and limits.min_length_mm >= 0
        if gauge := layer.gauge:
            sizes = {len(part) for part in (gauge.mean, gauge.spread, *gauge.hidden)}
            sound &= sizes == {GAUGE_READINGS} and len(gauge.hidden) == len(gauge.hidden_bias) == len(gauge.output)
        sound &= isinstance(layer.channel, int) and 0 <= layer.channel < (coarse if layer.periodic else fine)
        sound &= bool(layer.classes) and all(isinstance(name, str) for name in layer.classes)
        sound &= layer.naming_channel in (None, *range(coarse - len(layer.classes) + 1))
    if not (sound and card.layers and isinstance(card.name, str)):
        raise ValueError
