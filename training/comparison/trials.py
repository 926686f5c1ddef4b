"""Try models on one test board, through the same pipeline that inspects boards."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from inspection.grading.grades import Rules
from inspection.judging.declared import declared_of
from inspection.models import LabelRevision, TrainedModel
from inspection.storage import originals
from inspection.vision.calibration.known_woods import UNFAMILIAR
from inspection.vision.classes import MEASURED_CLASSES, Classes
from inspection.vision.defects.findings import labels_as_findings
from inspection.vision.geometry import Shape
from inspection.vision.imaging.strip import Strip
from inspection.vision.inspector import Inspector
from inspection.vision.nets.networks import STRIP
from inspection.vision.nets.runtime import SpeciesModel
from inspection.vision.pipeline import InspectionRequest
from inspection.vision.reasons import sentences
from inspection.vision.results import BoardResult, pack
from training.engine.evaluation.patch_tally import tally_patches
from training.engine.evaluation.species_tally import try_species
from training.engine.evaluation.tally import Tally, only_checked, tally
from training.engine.snapshot import LabelledFace, UnusableFace, labelled_strip
from training.labelled_boards import labelled_faces
from training.models import ComparedBoard, Trial


def species_trials(entry: ComparedBoard, models: Mapping[TrainedModel, SpeciesModel]) -> list[Trial]:
    """Return each species model's trial on the board, and mark the entry as scored. Nothing is saved."""
    request, read = entry.board.inspection_request, originals.reader(entry.board.images.all())
    trials = []
    for row, model in models.items():
        said, counts, milliseconds = try_species(model, request, read, entry.species)
        packed = pack(BoardResult(species=said))
        trials.append(Trial(board=entry, model=row, packed=packed, tally=counts, milliseconds=milliseconds))
    entry.packed_labels = pack(BoardResult())
    return trials


def damage_trials(
    entry: ComparedBoard, inspectors: Mapping[TrainedModel, Inspector], rules: Rules, classes: Classes
) -> list[Trial]:
    """Return each damage model's trial on the board, and put the board's labels in the entry.

    Nothing is saved. Raises UnusableFace for a board that cannot be judged, or is only partly labelled.
    """
    board = entry.board
    assert entry.revision
    request, read = InspectionRequest(board.files, board.setup), originals.reader(board.images.all())
    results = {}
    for model, inspector in inspectors.items():
        started = time.perf_counter()
        (outcome,) = inspector.inspect([request], read)
        # A model is compared on its findings, also on the unfamiliar wood that another was trained for.
        if reasons := [reason for reason in outcome.result.review_reasons if reason.code not in UNFAMILIAR]:
            raise UnusableFace(sentences(reasons))
        results[model] = replace(outcome.result, review_reasons=()), 1000 * (time.perf_counter() - started)
    faces = _labelled_strips(entry.revision)
    checked = frozenset.intersection(*(face.checked for face, _, _ in faces)).difference(MEASURED_CLASSES)
    labels = [label for face, strip, shapes in faces for label in labels_as_findings(strip, face.face, shapes, classes)]
    truth = only_checked(replace(outcome.result, findings=tuple(labels)), checked)
    declared = declared_of(board.batch, rules)

    def count(found: BoardResult, by_patch_network: bool) -> Tally:
        patches: Counter[str] = Counter()
        for face, strip, shapes in faces:
            findings = [finding for finding in found.findings if finding.face == face.face]
            patches.update(tally_patches(strip, shapes, findings, checked, classes, by_patch_network))
        return {**tally(found, truth, checked, rules, classes, declared), **patches}

    entry.packed_labels, entry.tally_of_nothing = pack(truth), count(replace(truth, findings=()), False)
    trials = []
    for model, (result, milliseconds) in results.items():
        found = only_checked(result, checked)
        counts = count(found, model.network != STRIP)
        trials.append(Trial(board=entry, model=model, packed=pack(found), tally=counts, milliseconds=milliseconds))
    return trials


def _labelled_strips(revision: LabelRevision) -> list[tuple[LabelledFace, Strip, list[Shape]]]:
    """Return each face of a labelled board, with its strip and its labels there."""
    if any(image.slot.key not in revision.images for image in revision.board.images.all()):
        raise UnusableFace("Only some of its images are labelled.")
    return [(face, *labelled_strip(face)) for face in labelled_faces(revision.board, revision)]
