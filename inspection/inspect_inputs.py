"""Read the rules and the labels that `inspect` is told to judge by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from inspection.formats import BadFile
from inspection.formats.labels.label_files import read_labels
from inspection.formats.labels.label_set import ImageLabels, LabelSet, known_names
from inspection.grading.grades import Rules
from inspection.grading.rule_files import MOST_BYTES, BadRules, read_rules
from inspection.grading.template import TEMPLATES
from inspection.vision.classes import CLASSES
from inspection.vision.geometry import Shape
from inspection.vision.image_files.file_kinds import UnreadableImage

_TITLES = {defect.name: defect.title for defect in CLASSES}


def load_rules(name_or_file: str) -> Rules:
    """Give the built-in template of this name, or else the rule set in this file."""
    if template := TEMPLATES.get(name_or_file.casefold()):
        return template
    try:
        with Path(name_or_file).open("rb") as file:
            return read_rules(file.read(MOST_BYTES + 1), name_or_file).rules
    except OSError as error:
        raise BadFile(
            f"{name_or_file}: {error.strerror}. Give a rule set's file, or a template: {', '.join(TEMPLATES)}."
        ) from None
    except BadRules as error:
        raise BadFile(error) from None


@dataclass(frozen=True)
class GivenLabels:
    """The labels of a file, matched to the images that are inspected."""

    labels: LabelSet
    by_path: Mapping[str, ImageLabels]

    def __call__(self, path: str, size_px: tuple[int, int]) -> Sequence[Shape] | None:
        if path not in self.by_path:
            return None
        try:
            self.labels.check_size(path, self.by_path[path], size_px)
        except BadFile as error:
            raise UnreadableImage(error) from None
        return self.by_path[path].at_size(size_px).shapes

    @property
    def classes(self) -> frozenset[str]:
        """Give the classes that were looked for. A file that names none is about all of them."""
        return self.labels.classes or frozenset(_TITLES)

    @property
    def unknown_classes(self) -> frozenset[str]:
        return self.labels.classes.difference(_TITLES)


def load_labels(source: Path, paths: Sequence[str], chosen: Mapping[str, str]) -> GivenLabels:
    """Read a label file for these images. `chosen` renames its classes, beyond the names that are known anyway."""
    labels = read_labels(source).renamed(known_names(_TITLES) | dict(chosen))
    if not (by_path := labels.match(paths)):
        raise BadFile(f"{labels.file} names none of these images.")
    return GivenLabels(labels, by_path)
