"""The checklist of a new installation. Nothing is stored for it: each step is done when the data says so."""

from dataclasses import dataclass
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from inspection.models import Audit, Batch, Board, Line, Roller, RuleSetVersion

from .changes.face_directions import is_unanswered

SHOWN_FOR = timedelta(days=14)  # from the first real batch, so that a mill which skips a step is not nagged for good


@dataclass(frozen=True)
class Step:
    """One thing to do, why it is worth doing, and where it is done."""

    title: str
    benefit: str
    url: str
    is_done: bool


def first_day_steps() -> list[Step]:
    """Return the steps in order, or none once all are done or the installation is no longer new.

    Nothing that the demo has made counts.
    """
    batches = Batch.objects.filter(synthetic=False).select_related("line").order_by("pk")
    if (first := batches.first()) and first.created_at < timezone.now() - SHOWN_FOR:
        return []
    steps = [
        Step(
            "Inspect your first boards",
            "A dozen photographs are enough to see verdicts.",
            reverse("upload"),
            Board.objects.filter(batch__in=batches.values("pk")).exists(),
        ),
        _camera_step(batches.last()),
        Step(
            "Set your grades and prices",
            "Cuts and losses are then worked out in your own money.",
            reverse("rules"),
            _has_own_prices(),
        ),
        Step(
            "Register the feed rollers",
            "Marks on a board then name the roller that made them.",
            reverse("rollers"),
            Roller.objects.exclude(line__in=Batch.objects.filter(synthetic=True).values("line")).exists(),
        ),
        Step(
            "Start the audit",
            "Check boards yourself, to learn how far the verdicts can be trusted.",
            f"{reverse('review')}#audit",
            Audit.objects.filter(done_at__isnull=False, board__batch__synthetic=False).exists(),
        ),
    ]
    return [] if all(step.is_done for step in steps) else steps


def _camera_step(newest: Batch | None) -> Step:
    """The cameras are known from a line's guided set-up, or from the answers that an upload asks for."""
    is_done, url = Line.objects.filter(confirmed_at__isnull=False, synthetic=False).exists(), reverse("lines")
    if newest and not is_done:
        is_asked = is_unanswered(newest)
        is_done = not is_asked and newest.boards.filter(verdict__inspection__length_mm__isnull=False).exists()
        url = newest.get_absolute_url() if is_asked else reverse("line-setup", args=[newest.line_id])
    return Step("Set up the cameras", "Their scale and direction make every length and cut right.", url, is_done)


def _has_own_prices() -> bool:
    saved = RuleSetVersion.objects.filter(author__isnull=False, rule_set__synthetic=False, rule_set__removed_at=None)
    return any(version.has_prices for version in saved)
