"""Say what a rule set asks for that this installation cannot check."""

from inspection.grading.explanation import unfound_classes
from inspection.grading.grades import EITHER_FACE, Rules
from inspection.grading.wording import listed
from inspection.mill.classes import defect_classes
from inspection.models import Image
from inspection.storage.model_store import active_model, damage_model
from inspection.vision.classes import MEASURED_CLASSES
from inspection.vision.results import edges_among

_SEARCHED_IMAGES = 2000  # the newest ones


def photographed_sides() -> list[str]:
    """Return the names of the sides that recent images show."""
    return sorted(set(Image.objects.order_by("-id").values_list("face", flat=True)[:_SEARCHED_IMAGES]) - {""})


def findable_classes() -> set[str]:
    """Return the classes that the model at work looks for, and those that are measured on the board's outline."""
    return {*damage_model().classes, *MEASURED_CLASSES}


def not_checked(rules: Rules, sides: list[str]) -> list[str]:
    """Say in sentences what no grade of these rules is checked for, with cameras on these sides."""
    sentences, classes = [], defect_classes()
    if lacking := [classes(name).title.lower() for name in unfound_classes(rules, findable_classes())]:
        sentences.append(f"The model at work does not look for {listed(lacking)}, so no board is held to that.")
    sentences.append(_unseen_sides(sides))
    named = {limit.face for limit in rules.limits} | {rules.pith_face}
    known = {"", EITHER_FACE, *(side.casefold() for side in sides)}
    if sides and (unknown := sorted(name for name in named if name.casefold() not in known)):
        sentences.append(f"No recent image is of a side named {listed(unknown)}, so rules about it do not apply.")
    if rules.divert_wrong_species and active_model("species") is None:
        sentences.append("No species model is at work, so no board is diverted for its species.")
    return sentences


def _unseen_sides(sides: list[str]) -> str:
    if not sides:
        return "Only the sides that your cameras photograph are checked."
    edges = edges_among(sides)
    unseen = ["the other face"] if len(sides) - len(edges) == 1 else []
    unseen += {0: ["the edges"], 1: ["one edge"]}.get(len(edges), [])
    return f"Recent images show these sides: {listed(sides)}. Not photographed: {listed([*unseen, 'the ends'])}."
