"""Write the boards that a run has pinned to disk, as its network takes them."""

from pathlib import Path

from inspection.vision.nets.networks import STRIP
from training.engine.patches import patch_snapshot
from training.engine.snapshot import write_snapshot
from training.labelled_boards import StoredFaces, labelled_faces, patch_classes
from training.models import Run


def take_snapshot(run: Run, folder: Path) -> list[str]:
    """Write the run's snapshot to a folder, and return why any board or face was left out."""
    entries = run.entries.order_by("board_id").select_related("board__batch", "revision")
    entries = entries.prefetch_related("board__images")
    left_out: list[str] = []
    if run.task == "species":
        # A model from elsewhere may spell a species otherwise.
        known = {name.casefold(): name for name in (run.start.classes if run.start else ())}
        boards = [
            patch_snapshot.SpeciesBoard(
                entry.board.name,
                entry.species_split,
                known.get(entry.species.casefold(), entry.species),
                StoredFaces(entry.board),
            )
            for entry in entries
        ]
        if run.start and not {board.species for board in boards}.issuperset(known.values()):
            side_px = run.start.card["side_px"]  # the species that it keeps were learned at this size
        else:
            side_px = patch_snapshot.species_side_px(boards)
        examples = patch_snapshot.species_examples(boards, side_px, run.clean_only, left_out)
        patch_snapshot.write_patch_snapshot(examples, folder, side_px)
        return left_out
    if run.network != STRIP:
        entries = entries.exclude(board__split="test")
    faces = (face for entry in entries.iterator(chunk_size=100) for face in labelled_faces(entry.board, entry.revision))
    if run.network == STRIP:
        return write_snapshot(faces, folder)
    damage = patch_classes(run.combined)
    other_damage = set(patch_classes(combined=True)).difference(damage)
    patch_snapshot.write_patch_snapshot(patch_snapshot.damage_examples(faces, damage, other_damage, left_out), folder)
    return left_out
