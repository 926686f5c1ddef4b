import json
import random
from dataclasses import replace

import pytest

from inspection.grading.rule_files import BadRules, read_rules, to_document, write_rules
from inspection.grading.template import TEMPLATE
from tests.installation import ROOT

from .test_solving import some_rules


@pytest.mark.parametrize("rules", [TEMPLATE, *(replace(some_rules(random.Random(n)), chips_price=1) for n in range(5))])
def test_a_written_rule_set_is_read_back_the_same(rules):
    assert read_rules(write_rules(rules, "Höyläämö"), "rules.json") == ("Höyläämö", rules)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_notepad_saved_is_read(encoding):
    assert read_rules(write_rules(TEMPLATE).decode().encode(encoding), "rules.json").rules == TEMPLATE


def first_limit(document):
    return document["grades"][1]["limits"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.pop("format"), "it is not a rule set"),
        (lambda d: d.update(version=2), 'its "version" is 2'),
        (lambda d: d.update(grades=[]), '"grades" is [], but must be a list of 1 to 20'),
        (lambda d: d.update(end_trim_mm=-5), '"end_trim_mm" is -5'),
        (lambda d: d.update(cuts_in_two="no"), "must be true or false"),
        (lambda d: d.update(chips_price=400), "chips fetch more than every grade"),
        (lambda d: d["grades"][1].update(name="g2-0"), 'two grades are named "g2-0"'),
        (lambda d: d["grades"][1].pop("name"), 'grade 2: "name" is missing'),
        (lambda d: d["grades"][1].pop("limits"), 'grade G2-1: "limits" is missing'),
        (lambda d: d["grades"][1].update(price=[1, 2]), "one for each of the 15 lengths"),
        (lambda d: d["grades"][1].update(price=float("nan")), '"price" is NaN'),
        (lambda d: d["grades"][1].update(price=0), '"price" is 0'),
        (lambda d: d["grades"][1].update(lengths_mm=[4.2]), '"lengths_mm" is 4.2, but must be a number from 100'),
        (lambda d: d["grades"][1].update(lengths_mm=[1800, 1800]), "1800 mm is given twice"),
        (lambda d: first_limit(d).update(mots=3), 'grade G2-1: limit 1: "mots" is not known. Did you mean "most"?'),
        (lambda d: first_limit(d).update(most="20,5"), '"most" is "20,5", but must be a number'),
        (lambda d: first_limit(d).update(measure="area"), 'must be one of "count_per_metre"'),
        (lambda d: first_limit(d).update(classes="crack"), '"classes" is "crack", but must be a list'),
        (lambda d: first_limit(d).update(measure="count"), "only a limit on size can grow with the width"),
        (lambda d: first_limit(d).update(zone="ends"), "a zone needs both its place and its size"),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(change, message):
    change(document := to_document(TEMPLATE))
    with pytest.raises(BadRules, match=r"^rules\.json: ") as error:
        read_rules(json.dumps(document).encode(), "rules.json")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b'{"format": "timberweb-rules",\n}', "at line 2"),
        (b"\xff\xd8\xff\xe0", "it is not JSON"),
        (b"[" * 100_000, "it is not JSON"),
        (b'{"version": 1, "version": 2}', '"version" is given twice'),
        (b'{"version": ' + b"9" * 5000 + b"}", "it is not JSON"),
    ],
    ids=range(6),
)
def test_a_file_that_is_not_json_is_refused(content, message):
    with pytest.raises(BadRules, match=message):
        read_rules(content, "rules.json")


def test_the_example_in_the_manual_is_a_rule_set():
    example = (ROOT / "docs/commands.md").read_text("utf-8").split("### Rule set files")[1].split("```")[1]
    assert len(read_rules(example.removeprefix("json").encode(), "commands.md").rules.grades) == 2
