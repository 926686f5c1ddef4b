"""Count how one species model's reading of one board differs from the board's label."""

from collections import Counter
from collections.abc import Callable, Sequence
from time import perf_counter

import numpy as np

from inspection.vision.imaging.face import sight_all
from inspection.vision.nets.card import DECISION_RULES
from inspection.vision.nets.runtime import SpeciesModel
from inspection.vision.pipeline import InspectionRequest, Reader, load_pictures
from inspection.vision.results import Identification
from inspection.vision.species.identification import Ballot, Poll, winner
from inspection.vision.species.species_patches import MAX_PER_IMAGE
from training.engine.snapshot import UnusableFace

from .tally import Tally, cell_key

PATCH_COUNTS = range(1, 51)
NOT_NAMED = "(unsure)", "(unknown)"
_DRAWS = 100


def try_species(
    model: SpeciesModel, request: InspectionRequest, read: Reader, truth: str, clock: Callable[[], float] = perf_counter
) -> tuple[Identification, Tally, float]:
    """Read the board as inspection does, and then read up to 50 of its patches. Both are timed."""
    poll, whole, seconds = Poll(model, request.files.slots), Poll(model, request.files.slots, MAX_PER_IMAGE), 0.0
    for face, slots in request.files.faces.items():
        view = request.setup.view(face)
        for index, seen in sight_all(load_pictures(slots, read, view.white), view):
            started = clock()
            poll.add(slots[index], seen)
            seconds += clock() - started
            whole.add(slots[index], seen)
    started = clock()
    said = poll.identify()
    seconds += clock() - started
    if not said.votes:
        raise UnusableFace("Its pictures show no wood.")
    times, started = {}, clock()
    for count in PATCH_COUNTS:
        ballots = whole.take(count)
        times[f"ms with {count}"] = round(1000 * (clock() - started), 1)
    return said, _tally(said, ballots, truth, model) | times, 1000 * seconds


def _tally(said: Identification, ballots: Sequence[Ballot], truth: str, model: SpeciesModel) -> Tally:
    names, own_rule = np.array(model.card.classes), model.card.rule
    probabilities = np.array([ballot.probabilities for ballot in ballots])
    counts: Counter[str] = Counter({"boards": 1, "patches read": len(said.votes), f"labels {truth}": 1})
    counts[cell_key("board", truth, said.name or f"({said.state})")] = 1
    if said.name:
        counts.update({"right" if said.name == truth else "wrong": 1, f"found {said.name}": 1})
        counts[f"hits {truth}"] = said.name == truth
    else:
        counts["not named"] = 1
    for vote in names[probabilities.argmax(axis=1)].tolist():
        counts.update([cell_key("patch", truth, vote), "patches", f"f1 whole {truth}", f"f1 whole {vote}"])
        counts.update({"patches right": vote == truth, f"f1 part {truth}": 2 * (vote == truth)})
    by_rule = {f"right by {rule}": float(names[winner(probabilities, rule)] == truth) for rule in DECISION_RULES}
    # The first n of a random order are a random draw of n. A board that has fewer is read whole.
    drawn = probabilities[np.random.default_rng(0).random((_DRAWS, len(ballots))).argsort(axis=1)]
    by_count = {f"right with {n}": float((names[winner(drawn[:, :n], own_rule)] == truth).mean()) for n in PATCH_COUNTS}
    return {**counts, **by_rule, **by_count}
