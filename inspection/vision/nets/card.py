"""A model's card says what it was trained on, and how to read its network's output."""

import math
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from typing import Any

from .networks import PATCH_NETWORKS, STRIP
from .scores import FORMULA_SIZE

TASKS = "damage", "species"
DECISION_RULES = {"majority": "Majority vote", "mean": "Mean probability", "max": "Maximum probability"}
FINE_STRIDE, COARSE_STRIDE = 2, 8
FINE_STEP = 1 / 8  # a fine map in integers counts logits in these steps
REFINER_READINGS = 15
MAX_CONFIDENCE_POWER = 8.0
# These fields have other names in the file.
_STORED_KEYS = {"heads": "layers", "refiner": "gauge", "max_ood_distance": "max_strangeness"}
_LONGEST_GAP_MM = 500
_LEAST_PATCH_PX = 16
_FINEST_MM_PER_PX, _COARSEST_MM_PER_PX = 0.1, 2
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Thresholds:
    """The limits by which a head's map is turned into findings."""

    grow: float = 0.5  # a finding covers the map above this
    score: float = 0.5  # and is kept if it peaks above this
    min_length_mm: float = 0.0
    line_score: float | None = None  # enough for a long, thin finding, if lower than `score`
    gap_mm: float = 0.0  # pieces that follow each other along the board within this distance are one finding


@dataclass(frozen=True)
class BoundaryRefiner:
    """The numbers of the formula in `defects/boundary_refiner.py`: one hidden layer over standardised readings."""

    mean: list[float]
    spread: list[float]
    hidden: list[list[float]]
    hidden_bias: list[float]
    output: list[float]
    output_bias: float


@dataclass(frozen=True)
class Head:
    """One map of the network, and the classes that it outlines."""

    name: str
    classes: tuple[str, ...]
    periodic: bool  # periodic marks have a coarse map; all others a fine one
    channel: int
    naming_channel: int | None = None  # with several classes, the first of the coarse maps that tell them apart
    thresholds: Thresholds = Thresholds()
    refiner: BoundaryRefiner | None = None
    formulas: dict[str, list[float]] = field(default_factory=dict)  # of each class's score; none before format 4

    @property
    def stride(self) -> int:
        return COARSE_STRIDE if self.periodic else FINE_STRIDE


@dataclass(frozen=True)
class Card:
    """What the card of every model holds."""

    name: str
    _: KW_ONLY
    task: str
    network: str
    format_version: int
    sha256: dict[str, str] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    limits: tuple[str, ...] = ()


@dataclass(frozen=True)
class StripCard(Card):
    """The card of a damage model that reads whole strips."""

    mm_per_px: float
    widths: tuple[int, ...]
    heads: tuple[Head, ...]
    _: KW_ONLY
    task: str = "damage"
    network: str = STRIP
    format_version: int = 4

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(name for head in self.heads for name in head.classes)

    @property
    def map_counts(self) -> tuple[int, int]:
        """Count the fine and the coarse maps.

        There is at least one of each, so every strip network has both outputs.
        """
        fine = sum(not head.periodic for head in self.heads)
        naming = sum(len(head.classes) for head in self.heads if head.naming_channel is not None)
        return max(fine, 1), max(len(self.heads) - fine + naming, 1)


@dataclass(frozen=True, kw_only=True)
class PatchCard(Card):
    """The card of a model that classifies square patches."""

    classes: tuple[str, ...]
    threshold: float = 0.5  # the least probability at which a patch is damaged, or a species is named
    format_version: int = 2


@dataclass(frozen=True, kw_only=True)
class DamagePatchCard(PatchCard):
    """The card of a model that calls patches clear or damaged.

    A damaged span takes the first class if it has a pitch, and otherwise the last.
    """

    mm_per_px: float
    task: str = "damage"


@dataclass(frozen=True, kw_only=True)
class SpeciesCard(PatchCard):
    """The card of a model that names a board's species."""

    side_px: int  # of a patch, in the camera's own pixels
    clean_only: bool  # only patches that lie wholly on the board
    rule: str  # one of DECISION_RULES
    max_ood_distance: float = 0.0  # wood that lies further from its likeliest species is unknown
    confidence_power: float = 1.0  # sharpens the patches' mean probabilities into the chance of being right
    task: str = "species"
    format_version: int = 5

    @property
    def validation_boards(self) -> int:
        return int(dict(self.data.get("boards", {})).get("val", 0))


AnyCard = StripCard | DamagePatchCard | SpeciesCard


def card_values(card: Card) -> dict[str, Any]:
    """Give the card as its file holds it."""
    return asdict(card, dict_factory=lambda fields: {_STORED_KEYS.get(name, name): value for name, value in fields})


def _as_fields(values: dict[str, Any]) -> dict[str, Any]:
    names = {key: name for name, key in _STORED_KEYS.items()}
    return {names.get(key, key): value for key, value in dict(values).items()}


def card_from(values: dict[str, Any]) -> AnyCard:
    """Make a card from its file's values. Raise ValueError, KeyError or TypeError if they are not sound."""
    values = _as_fields(values) | {"limits": tuple(values["limits"])}
    card: AnyCard
    if values["network"] == STRIP:
        values.update(heads=tuple(map(_read_head, values["heads"])), widths=tuple(values["widths"]))
        card = StripCard(**values)
        sound = _is_sound_strip(card)
    else:
        values["classes"] = tuple(values["classes"])
        card = SpeciesCard(**values) if values["task"] == "species" else DamagePatchCard(**values)
        sound = card.network in PATCH_NETWORKS and 0 < card.threshold < 1
    if isinstance(card, SpeciesCard):
        sound &= isinstance(card.side_px, int) and card.side_px >= _LEAST_PATCH_PX and card.max_ood_distance > 0
        sound &= (
            card.rule in DECISION_RULES and len(card.classes) > 1 and 0 < card.confidence_power <= MAX_CONFIDENCE_POWER
        )
        sound &= isinstance(card.data, dict) and card.validation_boards >= 0
    else:
        sound &= card.task == "damage" and _FINEST_MM_PER_PX <= card.mm_per_px <= _COARSEST_MM_PER_PX
    names = card.name, *card.classes
    sound &= all(isinstance(part, dict) for part in (card.data, card.training, card.scores))
    if not (sound and card.classes and all(isinstance(name, str) and 0 < len(name) <= _LONGEST_NAME for name in names)):
        raise ValueError
    return card


def _read_head(values: dict[str, Any]) -> Head:
    head = Head(**_as_fields(values))
    refiner = BoundaryRefiner(**values["gauge"]) if values["gauge"] else None
    return replace(head, classes=tuple(head.classes), thresholds=Thresholds(**values["thresholds"]), refiner=refiner)


def _is_sound_strip(card: StripCard) -> bool:
    fine, coarse = card.map_counts
    sound = True
    for head in card.heads:
        limits = head.thresholds
        sound &= 0 < limits.grow < 1 and 0 < limits.score < 1 and limits.min_length_mm >= 0
        sound &= limits.line_score is None or 0 < limits.line_score <= limits.score
        sound &= 0 <= limits.gap_mm <= _LONGEST_GAP_MM and isinstance(head.formulas, dict)
        sound &= all(len(one) == FORMULA_SIZE and all(map(math.isfinite, one)) for one in dict(head.formulas).values())
        if refiner := head.refiner:
            sizes = {len(part) for part in (refiner.mean, refiner.spread, *refiner.hidden)}
            sound &= sizes == {REFINER_READINGS}
            sound &= len(refiner.hidden) == len(refiner.hidden_bias) == len(refiner.output)
        sound &= isinstance(head.channel, int) and 0 <= head.channel < (coarse if head.periodic else fine)
        sound &= bool(head.classes) and head.naming_channel in (None, *range(coarse - len(head.classes) + 1))
    return sound
