"""Read and write a model folder, which holds weights for torch, a graph for OpenVINO, and the card."""

import hashlib
import json
import math
import re
from pathlib import Path

from safetensors import SafetensorError, safe_open

from .card import AnyCard, Card, card_from, card_values

# Version 2 adds patch networks, 3 graphs in integers, 4 calibrated scores, and 5 a calibrated confidence in species.
FORMAT_VERSIONS = 1, 2, 3, 4, 5
CARD_FILE, WEIGHTS_FILE, GRAPH_FILE = "card.json", "model.safetensors", "model.onnx"
FILES = CARD_FILE, WEIGHTS_FILE, GRAPH_FILE
STARTER_FOLDER, STARTER_NAME = Path(__file__).parent / "starter", "Starter model"


class UnusableModel(Exception):
    """A model folder cannot be used. The message names the folder and the cause."""


def file_digests(folder: Path) -> dict[str, str]:
    digests = {}
    for name in (WEIGHTS_FILE, GRAPH_FILE):
        with (folder / name).open("rb") as file:
            digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def count_parameters(folder: Path) -> int:
    try:
        with safe_open(folder / WEIGHTS_FILE, "numpy") as weights:
            names = [name for name in weights.keys() if name.endswith(("weight", "bias"))]  # noqa: SIM118
            return sum(math.prod(weights.get_slice(name).get_shape()) for name in names)
    except SafetensorError:
        raise UnusableModel(f"{folder}: {WEIGHTS_FILE} cannot be read.") from None


def write_card(card: Card, folder: Path) -> None:
    text = json.dumps(card_values(card), indent=1, ensure_ascii=False)
    text = re.sub(r"\[\n[-\d.,e\s]+\]", lambda numbers: json.dumps(json.loads(numbers[0])), text)  # a list to a line
    (folder / CARD_FILE).write_bytes(f"{text}\n".encode())


def read_card(folder: Path) -> AnyCard:
    """Read a folder's card and check its other files against it, or raise UnusableModel."""
    try:
        values = json.loads((folder / CARD_FILE).read_bytes())
        if values["format_version"] not in FORMAT_VERSIONS:
            raise UnusableModel(
                f"{folder}: the model has format {values['format_version']}; upgrade Timberweb to use it."
            )
        card = card_from(values)
        digests = file_digests(folder)
    except OSError as error:
        raise UnusableModel(f"{error.filename}: {error.strerror}. A model folder holds {', '.join(FILES)}.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UnusableModel(f"{folder / CARD_FILE} is damaged, or is not a Timberweb model card.") from None
    if digests != card.sha256:
        raise UnusableModel(f"{folder}: the model's files do not match its card. Copy the folder again.")
    return card
