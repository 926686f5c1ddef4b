"""The tables of the publications beside ours, in the product and in the docs."""

import pytest

from benchmarks.publication_page import PAGE, page_text
from benchmarks.publications import is_as_good
from training.publications.experiments import EXPERIMENTS, Result, read_results
from training.publications.published import PUBLICATIONS, RUDAKOV
from training.publications.tables import side_by_side


def test_a_run_stands_under_its_published_row_and_the_others_are_named_as_not_run():
    result = Result("2026-01-01", 2, "cpu", 24, {"accuracy": 0.95}, {"accuracy": [0.9, 0.98]})
    combined, periodic, *_ = side_by_side(RUDAKOV, {"combined-resnet50-frozen": result})
    theirs, ours = combined.rows[2:4]
    assert (theirs.network, theirs.cells[0].text, theirs.cells[-1].text) == ("ResNet-50", "0.799", "–")
    assert (ours.network, ours.cells[0].text, ours.cells[0].interval) == (
        "ResNet-50 (frozen trunk)",
        "0.950",
        "0.90 to 0.98",
    )
    assert ours.source == "Ours: painted damage (synthetic), 2 min on one core"
    assert "ResNet-50, VGG-16" in combined.not_run[0]
    assert not any(row.is_ours for row in periodic.rows)


def test_every_experiment_is_in_a_table_and_every_result_fills_its_rows():
    tables = [table for publication in PUBLICATIONS.values() for table in publication.tables]
    assert {one for table in tables for one in table.experiments} == set(EXPERIMENTS)
    results = read_results()
    assert set(results) <= {one.name for one in EXPERIMENTS}
    for table in tables:
        for result in filter(None, (results.get(one.name) for one in table.experiments)):
            assert {column.key for column in table.columns} <= set(result.figures)


def test_the_page_in_the_docs_shows_the_recorded_results():
    assert PAGE.read_text(encoding="utf-8") == page_text(read_results())


@pytest.mark.parametrize(("task", "figure"), [("damage", "0.927"), ("species", "25,933 s")])
def test_the_product_shows_each_publication(manager, task, figure):
    assert figure in manager.get("/models/published", {"task": task}).text


def test_a_run_without_imagenet_weights_says_so_in_its_row():
    result = Result("2026-01-01", 4, "cpu", 24, {"accuracy": 0.7}, {}, lacked_weights=True)
    combined, *_ = side_by_side(RUDAKOV, {"combined-alexnet-whole": result})
    assert combined.rows[1].source == "Ours: painted damage (synthetic), without ImageNet weights, 4 min on one core"


@pytest.mark.parametrize(
    ("earlier_minutes", "lacked_weights", "lacks_weights", "stays"),
    [(4, False, False, True), (1, False, False, False), (9, True, False, False), (1, False, True, True)],
)
def test_a_result_is_replaced_only_by_a_better_founded_one(earlier_minutes, lacked_weights, lacks_weights, stays):
    earlier = Result("2026-01-01", earlier_minutes, "cpu", 24, {}, {}, lacked_weights)
    assert is_as_good(earlier, 4, lacks_weights) == stays
