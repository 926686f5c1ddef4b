"""Since when a roller has been marking boards, from counts for each quarter of an hour."""

import numpy as np
import pytest

from inspection.analysis.episodes import episodes
from inspection.analytics.rollers.onsets import spell_of
from tests.inspection.mill import MONDAY

pytestmark = pytest.mark.usefixtures("one_grade")

FIRST = int(MONDAY.timestamp()) // 900  # 11:00 in Finland


def spells(shares, per_quarter=30, light=None):
    """`shares` are of the boards with heavy marks, and `light` of those with any."""
    heavy = np.rint(np.multiply(shares, per_quarter)).astype(int)
    marked = heavy if light is None else np.rint(np.multiply(light, per_quarter)).astype(int)
    spell = spell_of(range(FIRST, FIRST + len(shares)), [per_quarter] * len(shares), [marked, heavy, heavy, 0 * heavy])
    return [str(one) for one in (spell, *spell.earlier)]


@pytest.mark.parametrize(
    ("shares", "words"),
    [
        ([0] * 4 + [0.6] * 6, ["1 Jun 12:00"]),
        ([0] * 4 + [0.6] * 6 + [0] * 6, ["1 Jun 12:00 to 1 Jun 13:30"]),
        ([0.6] * 6 + [0] * 6, ["1 Jun 11:00 or earlier, to 1 Jun 12:30"]),
        ([0.3] * 12, ["1 Jun 11:00 or earlier"]),
        ([0] * 4 + [0.6] * 6 + [0] * 6 + [0.6] * 3, ["1 Jun 15:00, again", "1 Jun 12:00 to 1 Jun 13:30"]),
        ([0] * 4 + [0.9] * 6 + [0.03] * 6 + [0.25] * 8, ["1 Jun 15:00, again", "1 Jun 12:00 to 1 Jun 13:30"]),
        ([0] * 4 + [0.6] * 6 + [0] * 6 + [0.2], ["1 Jun 15:00, again", "1 Jun 12:00 to 1 Jun 13:30"]),
        ([0] * 4 + [0.9] * 6 + [0.3] * 6, ["1 Jun 12:00"]),
        ([0.6] * 30 + [0] * 2 + [0.6] * 9, ["1 Jun 19:00, again", "1 Jun 11:00 or earlier, to 1 Jun 18:30"]),
        ([0, 0, 0.8, 0.8] * 2 + [0, 0], ["1 Jun 12:30 to 1 Jun 13:00", "1 Jun 11:30 to 1 Jun 12:00"]),
    ],
)
def test_each_time_of_damage_is_told_apart(shares, words):
    assert spells(shares) == words


def test_damage_that_comes_back_on_a_line_with_many_marks_need_not_double_them():
    shares = [0.22] * 4 + [0.9] * 6 + [0.22] * 6 + [0.4] * 3
    assert spells(shares, per_quarter=1800) == ["1 Jun 15:00, again", "1 Jun 12:00 to 1 Jun 13:30"]


def test_light_marks_give_the_start_only_where_there_are_no_stronger_ones():
    assert spells([0] * 12, light=[0] * 4 + [1] * 8) == ["1 Jun 12:00"]
    assert spells([0] * 8 + [0.7] * 4, light=[1] * 12) == ["1 Jun 13:00"]


def test_steady_damage_has_no_onset():
    random = np.random.default_rng(0)
    assert sum(bool(episodes(random.binomial(30, 0.05, 300), [30] * 300)) for _ in range(40)) <= 1


def test_a_clean_night_and_batches_that_differ_do_not_move_the_start_of_real_damage():
    random = np.random.default_rng(0)
    rates = 0.02 * np.repeat(random.lognormal(0, 0.4, 60), 8)
    rates[100:132], rates[300:340] = 0, 0.3
    assert episodes(random.binomial(1800, rates), [1800] * len(rates)) == [range(300, 340)]
