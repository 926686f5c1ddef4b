"""Tell from the names of frames whether any are missing between two of them."""

import re
from collections import Counter, deque
from collections.abc import Iterable
from itertools import pairwise
from pathlib import PurePosixPath

_NUMBER = re.compile(r"\d{1,19}")
_REMEMBERED = 60  # pairs of neighbours
_STEADY_SHARE = 0.6  # of them differ by the usual step, if a number counts frames
_ENOUGH = 8  # with fewer, a step of one is supposed


class FrameNumbers:
    """Learns which number in the names counts the frames, and in what steps. A name may also hold a date or a time."""

    def __init__(self, first_names: Iterable[str] = ()) -> None:
        self._steps = deque((_steps(*pair) for pair in pairwise(first_names)), maxlen=_REMEMBERED)

    def learn(self, earlier: str, later: str) -> None:
        self._steps.append(_steps(earlier, later))

    def missing_between(self, earlier: str, later: str) -> int:
        """Count the frames that are missing. A counter that starts again counts as one, since nobody can tell."""
        steps = _steps(earlier, later)
        seen = Counter((place, step) for pair in (*self._steps, steps) for place, step in pair.items() if step > 0)
        if not seen or not steps:
            return 0
        counters = {key: count for key, count in seen.items() if key[1] == 1} or seen
        place, usual = max(counters, key=counters.__getitem__)
        if usual > 1 and seen[place, usual] < _STEADY_SHARE * max(len(self._steps), _ENOUGH):
            return 0  # it is a time, and not a counter
        if place not in steps or (usual == 1 and self._is_a_clock(place)):
            return 0
        return max(0, round(steps[place] / usual) - 1) if steps[place] > 0 else 1

    def _is_a_clock(self, place: int) -> bool:
        """Tell whether this number often stays as it is, as the seconds of a time do."""
        return any(place not in pair and pair for pair in self._steps)


def following_name(name: str) -> str | None:
    """Return the name with its last number raised by one, which is what most cameras call their next frame."""
    path = PurePosixPath(name)
    if not (numbers := list(_NUMBER.finditer(path.stem))):
        return None
    last = numbers[-1]
    raised = str(int(last[0]) + 1).zfill(len(last[0]))
    return str(path.with_stem(path.stem[: last.start()] + raised + path.stem[last.end() :]))


def _steps(earlier: str, later: str) -> dict[int, int]:
    """Give the change of each number that differs, by its place among the numbers of the file's name."""
    before, after = (map(int, _NUMBER.findall(PurePosixPath(name).stem)) for name in (earlier, later))
    return {place: two - one for place, (one, two) in enumerate(zip(before, after, strict=False)) if one != two}
