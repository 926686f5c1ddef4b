import csv
import json
from dataclasses import replace

import cv2
import pytest

from inspection.grading.grades import Grade, Rules
from inspection.grading.limits import Limit
from inspection.grading.rule_files import write_rules
from inspection.grading.template import TEMPLATE
from inspection.vision.geometry import Affine, Shape, corners
from inspection.vision.label_geometry import join_labels
from tests.boards import SCALE_OPTION, encode, face

from .test_inspect import run

ALONG_MM, ACROSS_MM = map(float, SCALE_OPTION[1].split(","))


@pytest.fixture(scope="module")
def picture():
    return face(length_mm=2600, marks_mm=(300, 900))


def coco(path, picture, images, size=None):
    """Write labels that are given for each image as a class, a start and a size in millimetres."""
    height, width = size or picture.shape[:2]
    labels = [(name, *label) for name, own in images.items() for label in own]
    document = {
        "images": [{"id": name, "file_name": name, "width": width, "height": height} for name in images],
        "categories": [{"id": name, "name": name} for name in ("Dead knot", "crack", "Ast")],
        "annotations": [
            {"image_id": name, "category_id": defect, "bbox": [x / ALONG_MM, 250, mm / ALONG_MM, mm / ACROSS_MM]}
            for name, defect, x, mm in labels
        ],
    }
    path.write_text(json.dumps(document))
    return path


def test_labels_take_the_place_of_the_models_findings(tmp_path, picture, capsys):
    files = {name: encode(picture) + name.encode() for name in ("knot.jpg", "clear.jpg", "unlabelled.jpg")}
    labels = coco(tmp_path / "labels.json", picture, {"knot.jpg": [("Dead knot", 1300, 30)], "clear.jpg": []})
    status, results = run(tmp_path, files, *SCALE_OPTION, "--labels", labels, "--csv", tmp_path / "out.csv")
    clear, knot, unlabelled = results["boards"]
    assert (status, clear["verdict"], clear["grade"], clear["findings"]) == (0, "accept", "G2-0", [])
    assert (knot["grade"], knot["pieces"]) == ("G2-2", [{"start_mm": 0, "end_mm": 2400, "grade": "G2-2"}])
    assert [(one["class"], one["size_mm"]) for one in knot["findings"]] == [("dead_knot", pytest.approx(30, abs=0.3))]
    assert (unlabelled["verdict"], unlabelled["grade"], unlabelled["pieces"]) == ("review", None, [])
    assert "Not photographed: the other face and the edges." in knot["unchecked"]
    assert "No rule knows these classes of the labels: ast." in capsys.readouterr().err
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as table:
        row = list(csv.DictReader(table))[1]
    assert (row["grade"], row["pieces"], round(float(row["size_mm"]))) == ("G2-2", "G2-2 from 0 to 2400", 30)


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ((1060, 90), (1061, 90), [(1060, 1150)]),  # both images show all of it
        ((1050, 150), (1050, 400), [(1050, 1450)]),
        ((1070, 90), None, [(1070, 1160)]),
        ((500, 700), (1000, 700), [(500, 1200), (1000, 1700)]),
    ],
)
def test_a_long_label_that_two_images_show_counts_once(first, second, joined):
    views = [
        (Affine(), *stretch, [(None, Shape("resin", corners((label[0], 50, label[1], 4))))] if label else [])
        for stretch, label in (((0, 1100), first), ((1100, 2200), second))
    ]
    boxes = [shape.box for _, shape in join_labels(views, 1)]
    assert [(x, x + length) for x, _, length, _ in boxes] == [pytest.approx(one, abs=1) for one in joined]


def test_labels_of_another_picture_size_refuse_the_image(tmp_path, picture):
    labels = coco(tmp_path / "labels.json", picture, {"a.jpg": []}, size=(640, 640))
    status, results = run(tmp_path, {"a.jpg": encode(picture)}, *SCALE_OPTION, "--labels", labels)
    assert (status, results["boards"]) == (1, [])
    assert "drawn on 640 × 640 pixels" in results["refused"][0]["reason"]


def test_a_downloaded_rule_set_judges_four_sides(tmp_path, picture):
    edge = cv2.resize(picture, None, fx=1, fy=0.4, interpolation=cv2.INTER_AREA)
    sides = {"top": picture, "bottom": picture[::-1], "left": edge, "right": edge[::-1]}
    grades = Grade("A", (Limit(("roller_marks",), side="edges"),), {2400: 2}), Grade("B", (), {2400: 1})
    (tmp_path / "rules.json").write_bytes(write_rules(Rules(grades)))
    files = {f"B1_{name}_1.jpg": encode(pixels) for name, pixels in sides.items()}
    (board,) = run(tmp_path, files, *SCALE_OPTION, "--rules", tmp_path / "rules.json")[1]["boards"]
    assert (board["verdict"], board["grade"], board["unchecked"]) == ("accept", "B", []), board["reason"]


def test_the_declared_width_lets_a_rule_divert(tmp_path, picture):
    (tmp_path / "rules.json").write_bytes(write_rules(replace(TEMPLATE, divert_under_width_mm=2)))
    options = *SCALE_OPTION, "--rules", tmp_path / "rules.json", "--width", 156
    (board,) = run(tmp_path, {"a.jpg": encode(picture)}, *options)[1]["boards"]
    assert (board["verdict"], board["diverted"], board["pieces"]) == ("reject", "under_width", [])


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--rules", None, "or a template: en-1611-1"),
        ("--rules", "{}", "given.json: it is not a rule set"),
        ("--labels", None, "given.json: No such file"),
        ("--labels", '{"images": [], "annotations": [], "categories": []}', "given.json"),
    ],
)
def test_unusable_rules_or_labels_are_a_wrong_call(tmp_path, capsys, option, content, message):
    if content:
        (tmp_path / "given.json").write_text(content)
    with pytest.raises(SystemExit) as stop:
        run(tmp_path, {"a.jpg": b""}, option, tmp_path / "given.json")
    assert (stop.value.code, (tmp_path / "out.json").exists()) == (2, False)
    assert message in capsys.readouterr().err
