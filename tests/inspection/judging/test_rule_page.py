"""A manager edits the table of grades, copies it, and moves it between installations as a file."""

from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inspection.forms.rules.rows import column_key
from inspection.grading.grades import Grade, Rules
from inspection.grading.limits import Limit
from inspection.grading.rule_files import write_rules
from inspection.grading.template import TEMPLATE
from inspection.judging.rule_sets import are_alike, default_rule_set, save_rules
from inspection.models import DefectClass, Mill, RuleSet
from tests.inspection.views.pages import Page, open_form
from tests.one_grade import one_grade_rules

BEST, SECOND, THIRD = map(column_key, ("G2-0", "G2-1", "G2-2"))
UNUSUAL = Rules(
    (
        Grade(
            "<b>US",
            (
                Limit(("crack", "own_class"), "length", 20.5, 5, side="better", zone="ends", zone_mm=150),
                Limit(("dead_knot",), "count", 3, from_mm=12, by_longest_side=True, face="left"),
                Limit(("dead_knot",), "count", 5, from_mm=12, by_longest_side=True, face="left"),
                Limit(("roller_marks",), above_strength=0),
            ),
            {2400: 2.125, 3000: 2.125, 4200: 3},
        ),
        Grade("V", (Limit(("wane",), "across", 0, 30, side="edges"),), {1800: 1.5, 3000: 1.25}),
    ),
    *(0.5, 5, 20, True, 6, "bottom", 0, True, "€", False),
)


def opened(manager, query=""):
    return open_form(manager, default_rule_set().get_absolute_url() + query, "name")


def save(form, typed=None):
    return form.send(typed, {})


def press(form, step, typed=None):
    return Page(form.send(typed, {"name": "step", "value": step})).form("name")


def saved():
    return default_rule_set().newest.value


def test_a_new_installation_has_the_template_and_says_what_it_does_not_check(manager):
    assert (default_rule_set().name, saved()) == ("en-1611-1", TEMPLATE)
    text = Page(manager.get(default_rule_set().get_absolute_url())).text
    assert "no certified grading" in text and "does not look for" not in text
    assert "€" not in Page(manager.get("/rules")).text

    DefectClass.objects.create(name="plug", title="Plug")
    save_rules(one_grade_rules([{"defect": "plug"}]), None)
    assert "does not look for plug" in Page(manager.get(default_rule_set().get_absolute_url())).text


@pytest.mark.parametrize("rules", [TEMPLATE, UNUSUAL, one_grade_rules()])
def test_the_page_holds_every_rule_so_saving_it_untouched_changes_nothing(manager, rules):
    version = save_rules(rules, None)
    assert save(opened(manager)).status_code == 302
    assert default_rule_set().newest == version


def test_cells_take_numbers_and_words(manager):
    typed = {f"limit-0-{BEST}": "12,5", f"limit-0-{SECOND}": "–", f"limit-0-{THIRD}": "Any"}
    typed |= {f"length-0-{BEST}": "no", f"length-1-{BEST}": "1 000", "grade-0-price": "400", "prices_are": "m3"}
    save(opened(manager), typed)
    best, second, third, *_ = saved().grades
    sound_knots = TEMPLATE.grades[0].limits[0]
    assert best.limits[0] == replace(sound_knots, most=12.5)
    assert second.limits[0].allows_none and third.limits == TEMPLATE.grades[2].limits[1:]
    assert (best.lengths_mm[0], best.prices[2100], best.prices[2400], saved().currency) == (2100, 1000, 400, "€")


def test_grades_are_added_renamed_moved_and_removed_and_keep_their_limits(manager):
    form = press(opened(manager), "add grade", {"grade-0-name": "Joinery"})
    for step in ("raise grade-5", "remove grade-1", "lower grade-0"):
        form = press(form, step)
    assert saved() == TEMPLATE
    save(form, {"grade-5-name": "Pallet"})
    best, _, third, fourth, fifth = TEMPLATE.grades
    assert saved().grades == (third, replace(best, name="Joinery"), fourth, replace(fifth, name="Pallet"), fifth)


def test_limits_and_lengths_are_added_and_removed(manager):
    form = opened(manager)
    for step in ("remove limit-0", "add limit", "remove length-0", "add length"):
        form = press(form, step)
    assert b"Tick the defects" in save(form).content
    row = f"limit-{int(form['limit-TOTAL_FORMS']) - 1}"
    save(form, {f"{row}-classes": "dirt", f"{row}-zone": "ends", f"{row}-zone_mm": "100", f"{row}-{BEST}": "1"})
    best = saved().grades[0]
    assert best.limits == (*TEMPLATE.grades[0].limits[1:], Limit(("dirt",), most=1, zone="ends", zone_mm=100))
    assert best.lengths_mm == tuple(range(2100, 6301, 300))


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"grade-0-name": "g2-1 "}, "Two grades are called"),
        ({"grade-0-name": ""}, "Give the grade a name"),
        ({"grade-0-price": ""}, "Give a price"),
        ({"chips_price": "1000"}, "Chips fetch more than every grade"),
        ({"limit-4-width_percent": "10"}, "Only a limit on size"),
        ({f"limit-4-{BEST}": "101"}, "more than 100%"),
        ({"grade-TOTAL_FORMS": "0"}, "from 1 to"),
        ({"limit-TOTAL_FORMS": "x"}, "Nothing is saved"),
    ],
)
def test_a_table_that_makes_no_sense_is_explained(manager, typed, words):
    assert words in Page(save(opened(manager), typed)).text
    assert default_rule_set().versions.count() == 1


def test_an_older_tab_keeps_a_newer_grade_and_prices_with_its_own_changes(manager):
    older = opened(manager)
    save(press(opened(manager), "add grade"), {"grade-0-price": "500", "grade-1-name": "Panel"})
    newer = saved()
    page = Page(save(older, {f"limit-0-{BEST}": "15", "end_trim_mm": "20"}))
    assert "Nothing is saved yet" in page.text and saved() == newer
    assert save(page.form("name")).status_code == 302
    assert (saved().grades[1:], saved().end_trim_mm) == (newer.grades[1:], 20)
    assert (saved().grades[0].limits[0].most, saved().grades[0].prices[1800]) == (15, 500)


def test_two_changes_to_one_cell_are_both_shown_even_if_a_button_comes_first(manager):
    older = opened(manager)
    save(opened(manager), {f"limit-0-{BEST}": "12"})
    page = Page(older.send({f"limit-0-{BEST}": "15"}, {"name": "step", "value": "add grade"}))
    assert "Yours would replace" in page.text and "G2-0 “12”" in page.text
    save(page.form("name"))
    assert [limit.most for limit in saved().grades[0].limits if "live_knot" in limit.classes] == [15, 2]


def test_a_set_can_start_again_from_the_template_or_an_old_version(manager, one_grade):
    save(opened(manager, "?from=en-1611-1"))
    assert saved() == TEMPLATE
    save(opened(manager, "?version=1"))
    assert saved() == one_grade_rules()


def test_a_set_is_copied_and_goes_through_a_file_whole(manager):
    save_rules(UNUSUAL, None)
    original = default_rule_set()
    save(open_form(manager, f"/rules/new?from={original.pk}", "name"))
    file = manager.get(f"{original.get_absolute_url()}/download").getvalue()
    manager.post("/rules/upload", {"file": SimpleUploadedFile("rules.json", file)})
    copies = RuleSet.objects.filter(is_default=False).order_by("pk")
    assert [one.name for one in copies] == ["en-1611-1 (copy)", "en-1611-1 (copy 2)"]
    assert all(are_alike(one.newest.value, UNUSUAL) for one in copies)


def test_the_first_prices_that_are_uploaded_settle_the_currency(manager):
    for currency in ("SEK", "NOK"):
        file = SimpleUploadedFile("Panel.json", write_rules(replace(TEMPLATE, currency=currency)))
        page = Page(manager.post("/rules/upload", {"file": file}, follow=True))
    assert Mill.current().currency == "SEK" and "These prices are in NOK" in page.text


@pytest.mark.parametrize("content", [b"", b"\xff\xd8\xff", b"[]", write_rules(TEMPLATE).replace(b'"most"', b'"%s"')])
def test_a_file_that_is_no_rule_set_is_refused_by_name(manager, content):
    assert "bad.json: " in Page(manager.post("/rules/upload", {"file": SimpleUploadedFile("bad.json", content)})).text
    assert not RuleSet.objects.filter(is_default=False).exists()
