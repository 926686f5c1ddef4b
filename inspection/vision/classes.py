"""The defect classes that every installation starts with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["periodic", "mechanical", "natural"]

ROLLER_MARKS, OTHER_DAMAGE, WANE, CRACK = "roller_marks", "other_damage", "wane", "crack"
KNOT_HOLE, BLUE_STAIN, DIRT = "knot_missing", "blue_stain", "dirt"
HOLE, SPLIT, MISSING_EDGE, BROKEN_END = "through_hole", "open_split", "missing_edge", "broken_end"
TAPER, CROOK = "taper", "crook"
MEASURED_CLASSES = HOLE, SPLIT, MISSING_EDGE, BROKEN_END, TAPER, CROOK  # found by geometry; no network learns them


@dataclass(frozen=True)
class ClassDefinition:
    """A kind of defect: its stored name, the title that people see, and the colour that it is drawn in."""

    name: str
    title: str
    kind: Kind
    colour: str
    family: str = ""  # classes of one family are outlined together, then told apart

    @property
    def is_knot(self) -> bool:
        return self.family == "knot"

    @property
    def is_periodic(self) -> bool:
        """Tell whether it repeats along the board, and so has a pitch and a strength."""
        return self.kind == "periodic"

    @property
    def is_damage(self) -> bool:
        """Tell whether a machine made it, as against the tree's own growth."""
        return self.kind != "natural"


Classes = Callable[[str], ClassDefinition]  # looks a class up by name

CLASSES = (
    ClassDefinition(ROLLER_MARKS, "Roller marks", "periodic", "#e11d48"),
    ClassDefinition(OTHER_DAMAGE, "Other damage", "mechanical", "#be185d"),
    ClassDefinition(CRACK, "Crack", "natural", "#2563eb"),
    ClassDefinition(KNOT_HOLE, "Knot hole", "natural", "#9333ea", "knot"),
    ClassDefinition("knot_with_crack", "Cracked knot", "natural", "#0891b2", "knot"),
    ClassDefinition("dead_knot", "Dead knot", "natural", "#1f2937", "knot"),
    ClassDefinition("live_knot", "Sound knot", "natural", "#15803d", "knot"),
    ClassDefinition("resin", "Resin pocket", "natural", "#c2410c"),
    ClassDefinition("marrow", "Pith", "natural", "#0f766e"),
    ClassDefinition("quartzity", "Compression wood", "natural", "#64748b"),
    ClassDefinition(BLUE_STAIN, "Blue stain", "natural", "#4338ca"),
    ClassDefinition(DIRT, "Dirt", "natural", "#57534e"),  # it is planed off, so it never counts as damage
    ClassDefinition(WANE, "Wane", "natural", "#78350f"),
    ClassDefinition(HOLE, "Hole", "natural", "#d946ef"),
    ClassDefinition(SPLIT, "Open split", "natural", "#0ea5e9"),
    ClassDefinition(MISSING_EDGE, "Missing edge", "mechanical", "#f97316"),
    ClassDefinition(BROKEN_END, "Broken end", "mechanical", "#dc2626"),
    ClassDefinition(TAPER, "Taper", "natural", "#65a30d"),
    ClassDefinition(CROOK, "Crook", "natural", "#0d9488"),
)
# Label files may call a class by one of these, as well as by its name or its title.
SYNONYMS = {"missing_knot": KNOT_HOLE, "knot_hole": KNOT_HOLE, "sound_knot": "live_knot"}
_BY_NAME = {defect.name: defect for defect in CLASSES}


def defect_class(name: str) -> ClassDefinition:
    """Look a class up by name. A class of a mill's own is a natural defect until the mill says otherwise."""
    return _BY_NAME.get(name) or ClassDefinition(name, name.replace("_", " ").capitalize(), "natural", "#a16207")
