"""Keep a search that reads boards one by one to the newest of them, so that its page answers at once.

No summary table knows a part of a name, or marks together with a verdict. Such a search takes seconds over millions of
boards. The page says from when it has searched, and offers the earlier boards and all of them.
"""

from datetime import datetime

from inspection.models.changes import quarter_of

from .board_query import BoardQuery
from .selection import EVERY_BOARD, Selection
from .tally import TallyPart

MOST_NAMES_READ = 120_000  # two shifts of a fast line
MOST_MARKED_READ = 30_000  # each of these needs a look-up of its marks


def newest_searched(query: BoardQuery, with_sources: bool = False) -> BoardQuery:
    """Return the query with a later start if it would read too many boards one by one, and otherwise as it is.

    Pass `with_sources` for a page that also sorts the boards' marks by their source.
    """
    chosen = query.chosen
    is_summed = query.has_summed_sources if with_sources else query.counter.stored is not None
    if is_summed or chosen.search == EVERY_BOARD or query.whole_names is not None:
        return query
    return newest_boards(query, MOST_MARKED_READ if with_sources or chosen.is_by_marks else MOST_NAMES_READ)


def newest_boards(query: BoardQuery, most: int) -> BoardQuery:
    """Return the query with a start so late that its time and batches hold about that many boards, or as it is."""
    tally = query.in_scope.tally
    if tally.whole.boards <= most:
        return query
    day_start = _start_of_newest(tally.parts, most, may_exceed=True)
    batches = {part.batch for part in tally.parts if part.last_at >= day_start}
    since = _start_of_newest(tally.parts_of(tally.quarters_of(batches)), most, may_exceed=False)
    if all(part.first_at >= since for part in tally.parts):
        return query
    # Naming the batches leaves no board out, but gives the database a better plan.
    return query.but(since=since).in_batches({part.batch for part in tally.parts if part.last_at >= since})


def earlier_boards(asked: Selection, searched: Selection) -> Selection | None:
    """Return the boards that were asked for and not searched, if there are any."""
    return asked.but(until=searched.since) if searched.since != asked.since else None


def _start_of_newest(parts: list[TallyPart], count: int, may_exceed: bool) -> datetime:
    """Return the quarter of an hour in which the newest parts begin that hold about `count` boards, at least one."""
    taken: list[TallyPart] = []
    for part in sorted(parts, key=lambda part: part.last_at, reverse=True):
        count -= part.totals.boards
        if count >= 0 or may_exceed or not taken:
            taken.append(part)
        if count < 0:
            break
    return quarter_of(min(part.first_at for part in taken))
