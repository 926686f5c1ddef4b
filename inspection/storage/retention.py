"""Remove originals when their time is up.

One file may serve several boards, so it goes only when none of them needs it.
"""

import logging
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain

from django.db.models import Exists, OuterRef, Q, QuerySet

from inspection.jobs.clock import cautious_now
from inspection.jobs.outages import FileRefused
from inspection.jobs.slices import in_slices
from inspection.models import Audit, Batch, Board, Image, LabelRevision, Line, LineDraft
from inspection.models.boards import pinning_links

from . import originals, small_pictures

logger = logging.getLogger(__name__)

FOR_EVER = 0
CHOICES_DAYS = 1, 3, 7, 30, 90, 365, FOR_EVER
KEEP_FIELDS = {"keep_streamed_days": "watched folder and API", "keep_uploaded_days": "uploads and imports"}
_CHUNK = 100
_SAMPLE = 1000  # files, at least
_SAMPLE_DIGITS = 4, 3, 2, 1, 0  # the leading zeros of the sampled digests, from the smallest sample to all files


@dataclass(frozen=True)
class RetentionGroup:
    """A line's streamed boards, or its uploaded ones. Each group keeps its images for a time of its own."""

    line: Line
    is_stream: bool

    @property
    def kind(self) -> str:
        return "streamed" if self.is_stream else "uploaded"

    @property
    def field(self) -> str:
        return f"keep_{self.kind}_days"

    @property
    def title(self) -> str:
        return KEEP_FIELDS[self.field]

    @property
    def keep_days(self) -> int | None:
        return getattr(self.line, self.field)

    @property
    def kept(self) -> str:
        return in_words(self.keep_days)

    @property
    def batches(self) -> QuerySet[Batch]:
        return Batch.with_deleted.filter(line=self.line, is_stream=self.is_stream)

    def older_batches(self, days: int) -> QuerySet[Batch]:
        return self.batches.filter(created_at__lt=_ago(days))


@dataclass(frozen=True)
class FileSample:
    """Some files, or a fair share of them. Digests are evenly spread, so those that start with zeros will do."""

    bytes_by_file: Mapping[str, int]
    factor: int  # how many files each stands for

    @property
    def files(self) -> int:
        return self.factor * len(self.bytes_by_file)

    @property
    def bytes(self) -> int:
        return self.factor * sum(self.bytes_by_file.values())

    def only(self, digests: Collection[str]) -> "FileSample":
        return FileSample({sha256: self.bytes_by_file[sha256] for sha256 in digests}, self.factor)


@dataclass(frozen=True)
class Removal:
    """The files that a shorter time would remove, and those that it would spare."""

    removed: FileSample
    spared: FileSample  # as old, but still needed


def in_words(days: int | None) -> str:
    """Say for how long images are kept, as in "for 7 days"."""
    if not days:
        return "for ever"
    return "for 1 day" if days == 1 else f"for {days} days"


def retention_groups() -> list[RetentionGroup]:
    return [RetentionGroup(line, is_stream) for line in Line.objects.all() for is_stream in (True, False)]


def stored(batches: QuerySet[Batch]) -> QuerySet[Image]:
    """Return the batches' images whose files are still in the store."""
    return Image.objects.filter(batch__in=batches, removed_at=None, sha256__gt="").order_by()


def sample_of(images: QuerySet[Image]) -> FileSample:
    """Return the smallest sample of the images' files that is large enough for a good estimate."""
    for zeros in _SAMPLE_DIGITS:
        chosen = images.filter(sha256__lt="1".zfill(zeros)) if zeros else images
        sizes = dict(chosen.values_list("sha256", "size_bytes").distinct())
        if len(sizes) >= _SAMPLE:
            break
    return FileSample({sha256: size or 0 for sha256, size in sizes.items()}, 16**zeros)


def would_remove(group: RetentionGroup, days: int) -> Removal:
    """Estimate what would be removed at once if the group's images were kept for that long. Nothing is changed."""
    old = stored(group.older_batches(days)).filter(stored_at__lt=_ago(days))
    sample = sample_of(old if days else old.none())
    times = _times() | {group: days}
    digests = list(sample.bytes_by_file)
    chunks = (digests[first : first + _CHUNK] for first in range(0, len(digests), _CHUNK))
    unneeded = set(chain.from_iterable(_unneeded(chunk, times) for chunk in chunks))
    return Removal(sample.only(unneeded), sample.only(set(digests) - unneeded))


def remove_expired() -> None:
    """Remove the files whose time is up. This can be stopped anywhere, and several workers can do it at once."""
    for group, days in _times().items():
        batches = group.older_batches(days).filter(Exists(Image.objects.filter(batch=OuterRef("pk"), removed_at=None)))
        for batch in batches.filter(known_species="").order_by("id") if days else ():
            expired = _not_held().filter(batch=batch, removed_at=None, stored_at__lt=_ago(days)).order_by("sha256")
            count = _remove_in_slices(expired)
            if count:
                logger.info("Removed %s images of batch %s (%s), kept %s", count, batch.pk, batch, in_words(days))


def _remove_in_slices(expired: QuerySet[Image]) -> int:
    counts: list[int] = []
    in_slices(_ready_to_go(expired), lambda digests: counts.append(_remove(digests)), _CHUNK, originals.FIRST_REMOVED)
    return sum(counts)


def _ready_to_go(images: QuerySet[Image]) -> Iterator[str]:
    """Yield the digests of the files that nothing needs, each once its boards have their small pictures.

    `in_slices` asks for them between its transactions, so nothing is locked while a picture is drawn.
    """
    last = ""
    while chunk := list(images.filter(sha256__gt=last).values_list("sha256", flat=True)[:_CHUNK]):
        unneeded = _unneeded(chunk, _times())
        small_pictures.keep_for_files(unneeded)
        yield from sorted(unneeded)
        last = chunk[-1]


def _remove(digests: Collection[str]) -> int:
    """Remove those of the files that nothing needs, and return how many went.

    The locks hold back whatever would need a file: a label, an inspection, or the same file arriving again.
    """
    rows = Image.objects.filter(sha256__in=digests)
    list(Board.with_deleted.filter(pk__in=rows.values("board")).select_for_update().order_by("pk").values_list("pk"))
    list(rows.select_for_update().order_by("pk").values_list("pk"))
    unneeded = _unneeded(digests, _times())
    originals.note_gone(unneeded)
    refused = []
    for sha256 in unneeded:
        try:
            originals.delete(sha256)
        except FileRefused as error:
            logger.warning("An expired image is kept for another period: %s", error)
            refused.append(sha256)
    originals.note_back(refused)
    return len(unneeded) - len(refused)


def expendable() -> QuerySet[Image]:
    """Return the images that would go if the time of every image were up."""
    return _expired(dict.fromkeys(retention_groups(), -1))


def _times() -> dict[RetentionGroup, int]:
    return {group: group.keep_days or FOR_EVER for group in retention_groups()}


def _unneeded(digests: Collection[str], times: Mapping[RetentionGroup, int]) -> set[str]:
    is_expired = Exists(_expired(times).filter(pk=OuterRef("pk")))  # row by row, or SQLite reads whole batches
    needed = Image.objects.filter(sha256__in=digests).exclude(is_expired).values_list("sha256", flat=True)
    return set(digests).difference(needed.order_by(), *(draft.files.values() for draft in LineDraft.objects.all()))


def _expired(times: Mapping[RetentionGroup, int]) -> QuerySet[Image]:
    is_old = Q(pk__in=[])
    for group, days in times.items():
        if days:
            own = Q(batch__line=group.line, batch__is_stream=group.is_stream, batch__known_species="")
            is_old |= own & Q(batch__created_at__lt=_ago(days), stored_at__lt=_ago(days))
    return _not_held().filter(is_old)


def _ago(days: int) -> datetime:
    return cautious_now() - timedelta(days)


def _not_held() -> QuerySet[Image]:
    """Return the images of boards that have been inspected, and that nothing holds on to."""
    images = Image.objects.filter(board__job=None, board__species="", board__verdict__inspection__model__isnull=False)
    for key in (*(link.field for link in pinning_links()), LabelRevision.board.field, Audit.board.field):
        images = images.exclude(Exists(key.model._base_manager.filter(**{key.name: OuterRef("board")})))
    return images.order_by()
