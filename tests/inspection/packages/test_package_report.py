"""A package's page, and the report that answers a customer's claim."""

import io
from dataclasses import replace
from datetime import timedelta

from pypdf import PdfReader

from inspection.grading.template import TEMPLATE
from inspection.judging.rule_sets import save_rules
from inspection.models import Board, Line, Report
from inspection.packages.contents import package_url
from inspection.storage.retention import remove_expired
from tests.actions import upload, work
from tests.boards import encode, face
from tests.inspection.mill import BLURRED, MONDAY, batch, marks, result, store
from tests.inspection.storage.test_retention import pass_days

NAME = "<b>17/ä, =1"


def issued(manager, address, **fields):
    assert manager.post(address, fields).status_code == 302
    pages = PdfReader(io.BytesIO(manager.get(Report.objects.first().get_absolute_url()).getvalue())).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split()), pages


def test_the_report_has_the_tally_the_rules_and_each_boards_grounds_but_no_price(manager):
    save_rules(replace(TEMPLATE, currency="€"), None)
    into = batch(customer="Harbour", thickness_mm=50, width_mm=150)
    store(into, result(), result(marks(0, 4850, strength=3.4)), result(review_reasons=BLURRED), package=NAME)
    store(into, result(), name=f"{NAME} too", package=f"{NAME}0")
    page = manager.get(package_url(NAME))
    assert [(line.title, line.counts) for line in page.context["dimensions"][0].lines] == [("G2-0", [1]), ("G2-2", [1])]
    assert "21.24 <small>€" in page.text and "<b>17" not in page.text  # 0.036 m³ each, at 340 and 250
    text, _ = issued(manager, package_url(NAME), note="As asked.")
    for words in (
        *(NAME, "Customer: Harbour.", "As asked.", "Tally: 50 × 150 mm", "Total 2 2 9.6", "leaves out 1 board"),
        *("version 2", "Roller marks: at most strength 3", "Not photographed: the edges"),
        *("Position 2, board B1: 4.80 m of G2-2", "strength 3.4. G2-1 allows strength 3", "board B2: no grade"),
    ):
        assert words in text
    assert "€" not in text and "too" not in text
    assert list(manager.get(package_url(NAME)).context["reports"]) == [Report.objects.get()]


def test_a_board_is_pictured_after_its_images_have_expired(manager):
    upload(manager, {"old.jpg": encode(face(900))})
    work()
    Board.objects.update(package="P1")
    pass_days(8)
    Line.objects.update(keep_uploaded_days=7)
    remove_expired()
    (picture,) = (image.image for page in issued(manager, package_url("P1"))[1] for image in page.images)
    red, _, blue = picture.getpixel((100, 60))
    assert red > blue + 20  # wood, and not the grey of a board with no picture


def test_a_number_that_has_come_round_again_can_be_told_apart(manager):
    store(batch(), result(), package="P1")
    store(batch(), result(), result(), package="P1", time=MONDAY + timedelta(days=200))
    stints = manager.get(package_url("P1")).context["stints"]
    assert [manager.get(stint.chosen.url("package")).context["totals"].boards for stint in stints] == [1, 2]


def test_the_list_and_the_search_box_lead_to_the_package(manager):
    store(batch(), result(), package="P1")
    assert package_url("P1") in manager.get("/packages").text
    assert manager.get("/search?q=p1").url == package_url("P1")
    assert "No board is in this package" in manager.get(package_url("P2")).text
