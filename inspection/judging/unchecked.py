"""Say what a rule set asks for that this installation cannot check."""

from inspection.grading.explanation import unfound_classes, unseen_sides
from inspection.grading.grades import Rules
from inspection.grading.wording import listed
from inspection.mill.classes import defect_classes
from inspection.models import Image
from inspection.storage.model_store import active_model, damage_model
from inspection.vision.classes import MEASURED_CLASSES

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
    if sides:
        unseen = listed([*unseen_sides(sides, rules), "the ends"])
        sentences.append(f"Recent images show the {listed(sides)}. Not photographed: {unseen}.")
    else:
        sentences.append("Only the sides that your cameras photograph are checked.")
    if rules.divert_wrong_species and active_model("species") is None:
        sentences.append("No species model is at work, so no board is diverted for its species.")
    return sentences
