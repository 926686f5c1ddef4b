"""The job that cuts one board's patches, for the page that shows them."""

from collections.abc import Iterator
from itertools import islice

from django.db import transaction
from django.urls import reverse

from inspection.jobs.lease import holding
from inspection.jobs.queue import PATCHES_QUEUE, Handler, enqueue
from inspection.models import Board, Job
from inspection.storage import originals
from inspection.storage.model_store import active_model
from inspection.storage.pictures import jpeg
from inspection.vision.defects import damage_patches
from inspection.vision.imaging.face import sight_all
from inspection.vision.pipeline import load_pictures
from inspection.vision.reasons import ImageName
from inspection.vision.species import species_patches
from inspection.vision.units import metres
from training.engine.patches.patch_labels import label_patches
from training.engine.snapshot import UnusableFace, labelled_strip
from training.labelled_boards import labelled_faces, patch_classes
from training.models import ExtractedPatch, Extraction

_MAX_PER_TASK = 600


@transaction.atomic
def extract(board: Board) -> None:
    """Queue the cutting of a board's patches. Its labels may have changed, so earlier patches are replaced."""
    Board.objects.select_for_update().only("id").get(pk=board.pk)
    Extraction.objects.filter(board=board).delete()
    Extraction.objects.create(board=board, job=enqueue(HANDLER))


def _run(job: Job) -> None:
    if (extraction := Extraction.objects.filter(job=job).first()) is None:
        return
    problems: list[str] = []
    cuts = _for_damage(extraction.board, problems), _for_species(extraction.board)
    patches = [patch for cut in cuts for patch in islice(cut, _MAX_PER_TASK)]
    for patch in patches:
        patch.extraction = extraction
    with holding(job):
        if Extraction.objects.filter(job=job).update(problems=list(dict.fromkeys(problems))):
            extraction.patches.all().delete()
            ExtractedPatch.objects.bulk_create(patches)


def _for_damage(board: Board, problems: list[str]) -> Iterator[ExtractedPatch]:
    classes = patch_classes(combined=True)
    for face in labelled_faces(board, board.revisions.order_by("id").last()):
        try:
            strip, shapes = labelled_strip(face)
        except UnusableFace as error:
            problems.append(str(error))
            continue
        labelled = label_patches(strip, shapes, classes, (), face.checked)
        for (box, label), pixels in zip(
            labelled, damage_patches.cut_patches(strip.pixels, [box for box, _ in labelled]), strict=True
        ):
            start, end = strip.to_mm.apply([(box[0], 0), (box[0] + box[2], 0)])[:, 0].clip(0, strip.length_mm)
            place = f"{metres(start)} to {metres(end)} m"
            yield ExtractedPatch(task="damage", face=face.face, place=place, label=label or "", jpeg=jpeg(pixels))


def _for_species(board: Board) -> Iterator[ExtractedPatch]:
    model, read = active_model("species"), originals.reader(board.images.all())
    for face, slots in board.files.faces.items():
        view = board.setup.view(face)
        for index, seen in sight_all(load_pictures(slots, read, view.white), view):
            side_px = model.card["side_px"] if model else species_patches.choose_side_px([seen.location.height_px])
            for patch in species_patches.cut_patches("", seen, side_px):
                label = "high quality" if patch.is_clean else "low quality"
                yield ExtractedPatch(
                    task="species",
                    face=face,
                    place=ImageName.of(slots[index]).name,
                    label=label,
                    jpeg=jpeg(patch.pixels()),
                )


def _describe(job: Job) -> tuple[str, str]:
    if extraction := Extraction.objects.filter(job=job).first():
        return f"Cut the patches of {extraction.board}", reverse("patches", args=[extraction.board_id])
    return "Cut patches", ""


HANDLER = Handler("extract", PATCHES_QUEUE, _run, _describe)
