import json

import pytest
from django.core.management import CommandError, call_command

from inspection.grading.template import TEMPLATE
from inspection.inspect_command import main as inspect
from inspection.judging.rule_sets import save_rules
from inspection.models import Batch, Board, DefectClass, Image, LabelRevision
from tests.actions import upload, work
from tests.boards import SCALE_OPTION, coco, encode, face, six_files, write

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("one_grade")]

MANIFEST = """file;board;split;species;supplier;mm_per_px_along;mm_per_px_across
img/a.jpg;00123;val;pine;=1+1;0,686;0,2745
img/b.jpg;00124;;;Other mill;0,686;0,2745
"""


@pytest.fixture
def manifest(tmp_path):
    labels = coco(
        {
            "a.jpg": (face(), [("Dead knot", (392, 32, 16, 16)), ("Bark pocket", (900, 10, 50, 5))]),
            "b.jpg": (face(), []),
        }
    )
    files = {"img/a.jpg": encode(face()), "img/b.jpg": encode(face(seed=1)), "labels.json": json.dumps(labels).encode()}
    return write(tmp_path, files | {"boards.csv": MANIFEST.encode()}) / "boards.csv"


def test_stored_results_equal_those_of_inspect(tmp_path):
    save_rules(TEMPLATE, None)
    folder = write(
        tmp_path / "in",
        six_files("Mänty ž", marks_mm=(100, 500)) | six_files("B2") | {"B2_top_3.jpg": b"", "x.jpg": b"?"},
    )
    with pytest.raises(CommandError, match="refused: 2"):
        call_command("import_boards", folder, *SCALE_OPTION)
    work()
    call_command("export_results", "--json", tmp_path / "stored.json")
    inspect([str(folder), *SCALE_OPTION, "--json", str(tmp_path / "direct.json")])
    stored, direct = (json.loads((tmp_path / name).read_text()) for name in ("stored.json", "direct.json"))
    assert [board.pop("batch") for board in stored["boards"]] == ["in", "in"]
    assert all(board.pop("unchecked") for board in direct["boards"])
    stored["boards"] = [{key: board[key] for key in direct["boards"][0]} for board in stored["boards"]]
    assert stored == direct


def test_an_import_does_not_borrow_the_scale_of_uploads(manager, tmp_path, capsys):
    upload(manager, six_files())
    call_command("import_boards", write(tmp_path, {"a.jpg": encode(face())}))
    assert not Board.objects.get(name="a").setup.has_scale
    assert "Boards with no scale" in capsys.readouterr().err


def test_a_manifest_with_labels(manifest):
    call_command("import_boards", manifest, "--labels", manifest.with_name("labels.json"))
    first, second = Board.objects.order_by("id")
    assert (first.name, first.split, first.species, first.batch.supplier, first.scale.along) == (
        "00123",
        "val",
        "pine",
        "=1+1",
        0.686,
    )
    assert second.batch.supplier == "Other mill"
    (labelled,), (clean,) = (board.revisions.get().images.values() for board in (first, second))
    assert [shape["class"] for shape in labelled["shapes"]] == ["dead_knot", "bark_pocket"]
    assert clean == {"checked": ["bark_pocket", "dead_knot"], "shapes": []}
    assert DefectClass.objects.get(name="bark_pocket").kind == "natural"


def test_importing_again_adds_only_what_is_new(manifest):
    call_command("import_boards", manifest)
    for _ in range(2):
        call_command("import_boards", manifest, "--labels", manifest.with_name("labels.json"))
    assert [model.objects.count() for model in (Batch, Board, Image, LabelRevision)] == [2, 2, 2, 2]


def test_labels_of_other_classes_are_kept(manifest):
    call_command("import_boards", manifest, "--labels", manifest.with_name("labels.json"))
    manifest.with_name("more.json").write_text(json.dumps(coco({"a.jpg": (face(), [("crack", (0, 70, 300, 2))])})))
    call_command("import_boards", manifest, "--labels", manifest.with_name("more.json"))
    (image,) = Board.objects.get(name="00123").revisions.latest("id").images.values()
    assert [shape["class"] for shape in image["shapes"]] == ["dead_knot", "bark_pocket", "crack"]


def test_a_dry_run_stores_nothing_and_writes_the_rows(manifest, tmp_path):
    call_command(
        "import_boards",
        manifest,
        "--dry-run",
        "--labels",
        manifest.with_name("labels.json"),
        "--json",
        tmp_path / "rows.json",
    )
    row = json.loads((tmp_path / "rows.json").read_text())["rows"][0]
    assert (row["board"], row["mm_per_px_across"]) == ("00123", 0.2745)
    assert not Batch.objects.exists()
    assert not DefectClass.objects.filter(name="bark_pocket").exists()


@pytest.mark.parametrize(
    ("images", "cause"), [({"a.jpg": (face(1000), [])}, "were drawn on"), ({"z.jpg": (face(), [])}, "names none")]
)
def test_labels_of_other_images_import_nothing(manifest, images, cause):
    manifest.with_name("labels.json").write_text(json.dumps(coco(images)))
    with pytest.raises(CommandError, match=cause):
        call_command("import_boards", manifest, "--labels", manifest.with_name("labels.json"))
    assert not Batch.objects.exists()


def test_a_listed_file_that_is_not_there_is_refused(manifest, capsys):
    (manifest.parent / "img/a.jpg").unlink()
    with pytest.raises(CommandError):
        call_command("import_boards", manifest)
    assert "Refused img/a.jpg: The file cannot be opened" in capsys.readouterr().err
    assert Board.objects.get().name == "00124"
