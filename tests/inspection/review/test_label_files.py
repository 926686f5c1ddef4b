"""Label files are imported and exported without losing labels."""

import io
import json
import zipfile
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from django.core.management import CommandError, call_command
from pycocotools.coco import COCO

from inspection.formats.labels.label_files import read_labels
from inspection.intake.label_imports import match_classes
from inspection.labels.revisions import stored_shapes
from inspection.models import Batch, Board, DefectClass, Image, LabelRevision
from tests.actions import upload, work
from tests.boards import SCALE_OPTION, encode, face, write
from training.engine.snapshot import labelled_strip
from training.labelled_boards import labelled_faces

PIXELS = face(900)
HEIGHT, WIDTH = PIXELS.shape[:2]
LABELS = {"live_knot": (100, 50, 30, 60), "crack": (20, 300, 1300, 2), "resin": (WIDTH - 40, 0, 40, 20)}
DRAWN = {"Live Knot": LABELS["live_knot"], "CRACK": LABELS["crack"], "Resin pocket": (WIDTH - 40, -1, 41, 21)}


def points(x, y, width, height):
    return [x, y, x + width / 2, y, x + width, y, x + width, y + height, x, y + height]


def coco(segmentation):
    images = [
        {"id": n, "file_name": f"x/{name}.jpg", "width": WIDTH, "height": HEIGHT} for n, name in ((0, "a"), (9, "b"))
    ]
    labels = [{"image_id": 0, "category_id": 5 * n, **segmentation(box)} for n, box in enumerate(DRAWN.values())]
    categories = [{"id": 5 * n, "name": name} for n, name in enumerate(DRAWN)][::-1]
    return {"labels.json": json.dumps({"images": images, "annotations": labels, "categories": categories}, indent=1)}


def run_lengths(box, transposed):
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[max(0, box[1]) : box[1] + box[3], box[0] : box[0] + box[2]] = True
    flat = (mask.T if transposed else mask).ravel()
    return np.diff([0, *(np.flatnonzero(np.diff(flat, prepend=False))), flat.size]).tolist()


def yolo(numbers):
    shares = ((n, np.reshape(numbers(*box), (-1, 2)) / (WIDTH, HEIGHT)) for n, box in enumerate(DRAWN.values()))
    text = "".join(f"{n} {' '.join(map(str, own.ravel()))}\r\n" for n, own in shares)
    return {"data.yaml": f"names: {list(DRAWN)}", "labels/train/a.txt": text, "labels/train/b.txt": ""}


def voc(drawn):
    objects = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x}.0</xmin><ymin>{y}</ymin><xmax>{x + w}.04</xmax>"
        f"<ymax>{y + h}</ymax></bndbox></object>\n"
        for name, (x, y, w, h) in drawn.items()
    )
    return f"<annotation><size><width>{WIDTH}</width><height>{HEIGHT}</height></size>\n{objects}</annotation>"


def cvat(element):
    size = f'width="{WIDTH}" height="{HEIGHT}"'
    shapes = "".join(f'<{element(*box)} label="{name}"/>\n' for name, box in DRAWN.items())
    images = f'<image name="a.jpg" {size}>\n{shapes}</image><image name="b.jpg" {size}/>'
    return {"annotations.xml": f"<annotations>{images}</annotations>"}


def labelme(name, drawn):
    shapes = [
        {"label": label, "shape_type": "rectangle", "points": [[x, y], [x + w, y + h]]}
        for label, (x, y, w, h) in drawn.items()
    ]
    return json.dumps({"shapes": shapes, "imagePath": name, "imageWidth": WIDTH, "imageHeight": HEIGHT})


FILES = {
    "LabelMe": {"a.json": labelme("a.jpg", DRAWN), "b.json": labelme("b.jpg", {})},
    "Roboflow": {name.replace(".txt", "_jpg.rf.0adff2cd.txt"): text for name, text in yolo(points).items()},
    "COCO boxes": coco(lambda box: {"bbox": box}),
    "COCO polygons": coco(lambda box: {"segmentation": [points(*box)]}),
    "COCO masks": coco(lambda box: {"segmentation": {"size": [HEIGHT, WIDTH], "counts": run_lengths(box, True)}}),
    "YOLO boxes": yolo(lambda x, y, w, h: (x + w / 2, y + h / 2, w, h)),
    "YOLO polygons": yolo(points),
    "VOC": {"Annotations/a.xml": voc(DRAWN), "Annotations/b.xml": voc({})},
    "CVAT boxes": cvat(lambda x, y, w, h: f'box xtl="{x}" ytl="{y}" xbr="{x + w}" ybr="{y + h}"'),
    "CVAT polygons": cvat(lambda *box: 'polygon points="{},{};{},{};{},{};{},{};{},{}"'.format(*points(*box))),
    "CVAT masks": cvat(
        lambda *box: (
            f'mask left="0" top="0" width="{WIDTH}" height="{HEIGHT}" rle="{str(run_lengths(box, False))[1:-1]}"'
        )
    ),
}


@pytest.fixture
def stored(manager):
    return upload(manager, {f"{name}.jpg": encode(PIXELS) for name in "abc"})


def import_files(folder, files, *options):
    call_command("import_labels", write(folder, {name: text.encode() for name, text in files.items()}), *options)


def boxes(name):
    (image,) = Board.objects.get(name=name).revisions.latest("id").images.values()
    return {shape.defect: pytest.approx(shape.box, abs=0.1) for _, shape in stored_shapes(image)}, image["checked"]


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_labels(stored, tmp_path, kind):
    import_files(tmp_path, FILES[kind])
    assert (boxes("a"), boxes("b")) == ((LABELS, sorted(LABELS)), ({}, sorted(LABELS)))
    assert not Board.objects.get(name="c").revisions.exists()


def test_the_page_reads_labelme_and_names_another_tool_s_file(stored, manager):
    def send(files, **fields):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        packed.seek(0)
        return manager.post("/review/labels", {"labels": packed, **fields})

    assert "a.jpg.json is a Supervisely annotation" in send({"a.jpg.json": '{"size": {}, "objects": []}'}).text
    send(FILES["LabelMe"], **{"import": ""})
    assert boxes("a") == (LABELS, sorted(LABELS))


@pytest.mark.parametrize("name", ["knot_missing", "missing_knot", "knot_hole"])
def test_a_knot_hole_is_known_by_each_of_its_usual_names(db, name):
    (match,) = match_classes(SimpleNamespace(images=[], classes={name}))
    assert match.known.title == "Knot hole"


def test_classes_are_previewed_and_can_be_mapped(stored, tmp_path, capsys):
    options = "--map", "crack=Split", "--map", "Live knot="
    import_files(tmp_path, FILES["VOC"], "--dry-run", *options)
    assert (
        "crack (1 labels): split\nlive_knot (1 labels): left out\nresin_pocket (1 labels): resin"
        in capsys.readouterr().out
    )
    assert not LabelRevision.objects.exists()
    import_files(tmp_path, FILES["VOC"], *options)
    assert (sorted(boxes("a")[0]), DefectClass.objects.last().name) == (["resin", "split"], "split")


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("YOLO boxes", "\r\n1 ", "\r\n7 ", r"a\.txt, line 2: class 7"),
        ("YOLO boxes", "\r\n1 0.", "\r\n1 30.", r"a\.txt, line 2: its numbers must be shares"),
        ("YOLO polygons", "\r\n2 ", "\r\n2 x", r"a\.txt, line 3: could not convert"),
        ("VOC", "<ymin>300", "<ymin>3oo", r"a\.xml, line 3: could not convert"),
        ("VOC", "</annotation>", "", r"a\.xml is not well-formed XML: .* line 5"),
        ("CVAT boxes", 'xtl="20" ', "", r"annotations\.xml, line 3: <box> lacks 'xtl'"),
        ("COCO boxes", '"category_id": 5', '"category_id": 6', r"labels\.json, line 28, annotation 2: 6 is missing"),
        ("COCO boxes", f'"width": {WIDTH}', '"width": 5000', "were drawn on 5000"),
    ],
)
def test_a_bad_file_names_its_line_and_imports_nothing(stored, tmp_path, kind, old, new, message):
    with pytest.raises(CommandError, match=message):
        import_files(tmp_path, {name: text.replace(old, new) for name, text in FILES[kind].items()})
    assert not LabelRevision.objects.exists()


@pytest.mark.parametrize("export", ["coco.zip", "yolo.zip", "yolo.zip?polygons"])
def test_a_long_thin_label_is_kept_through_training_and_export(stored, manager, tmp_path, export):
    import_files(tmp_path / "in", FILES["COCO boxes"])
    work()
    board = Board.objects.get(name="a")
    assert board.verdict.revision is None  # imported labels are for training, and leave the model's verdict alone
    (labelled,) = labelled_faces(board, board.revisions.get())
    assert labelled_strip(labelled)[1][1].box[2] == pytest.approx(1300, abs=1)
    zipfile.ZipFile(io.BytesIO(manager.get(f"/review/labels/{export}").getvalue())).extractall(tmp_path / "out")
    Batch.objects.all().delete()
    call_command("import_boards", tmp_path / "out/boards.csv", "--labels", tmp_path / "out")
    assert (boxes("a"), boxes("b")[0], Board.objects.get(name="a").split) == ((LABELS, sorted(LABELS)), {}, board.split)
    assert (Board.objects.count(), Board.objects.first().setup.has_scale) == (2, True)


def test_yolo_splits_hold_only_images_that_are_checked_for_every_class(stored, tmp_path):
    import_files(tmp_path / "in", {"classes.txt": "crack", "a.txt": "0 0.5 0.5 0.1 0.1", "b.txt": ""})
    import_files(tmp_path / "more", {"classes.txt": "resin", "b.txt": ""})
    call_command("export_labels", "--format", "yolo", "--out", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out/labels/unchecked").iterdir()] == ["a.txt"]
    call_command("import_labels", tmp_path / "out")
    assert (list(boxes("a")[0]), boxes("a")[1], boxes("b")[1]) == (["crack"], ["crack"], ["crack", "resin"])


def test_voc_files_of_clean_boards_alone_are_checked_for_every_class(stored, tmp_path):
    import_files(tmp_path, {"a.xml": voc({})})
    assert boxes("a") == ({}, sorted(DefectClass.objects.values_list("name", flat=True)))


def test_all_of_softwood_goes_in_and_comes_out(db, real_data, tmp_path):
    call_command(
        "import_boards", real_data / "softwood/boards.csv", "--labels", real_data / "softwood/labels.coco.json"
    )
    for name in ("coco", "yolo"):
        call_command("export_labels", "--format", name, "--out", tmp_path / name)

    def by_image(file):
        read = COCO(file)
        return {
            image["file_name"]: [(read.cats[one["category_id"]]["name"], one) for one in read.imgToAnns[key]]
            for key, image in read.imgs.items()
        }

    theirs, ours = by_image(real_data / "softwood/labels.coco.json"), by_image(tmp_path / "coco/labels.coco.json")
    in_yolo = {f"{image.file_name.rpartition('/')[2]}.jpg": image for image in read_labels(tmp_path / "yolo").images}
    sizes = {image.path.rpartition("/")[2]: image.size_px for image in Image.objects.all()}
    assert (len(ours), len(list((tmp_path / "yolo/images/test").iterdir()))) == (160, 24)
    for name, labels in theirs.items():
        for (defect, old), (again, new), shape in zip(
            labels, ours[name], in_yolo[name].at_size(sizes[name]).shapes, strict=True
        ):
            assert defect == again == shape.defect
            assert np.abs(np.array([new["bbox"], shape.box]) - old["bbox"]).max() <= 2
            assert np.abs(np.subtract(new["segmentation"], old["segmentation"])).max() <= 2


def test_the_yolo_boxes_of_the_camera_frames_land_on_their_defects(db, real_data):
    folder = real_data / "camera-frames"
    call_command("import_boards", folder / "images", "--labels", folder, *SCALE_OPTION)
    contrasts = []
    for image in Image.objects.all():
        grey = cv2.imread(folder / "images" / image.path, cv2.IMREAD_GRAYSCALE)
        for _, shape in stored_shapes(image.board.revisions.get().images[image.slot.key]):
            x, y, width, height = map(round, shape.box)
            if "knot" in shape.defect:
                contrasts.append(grey[y : y + height, x : x + width].mean() / np.median(grey[grey > 60]))
    assert len(contrasts) > 15
    assert np.median(contrasts) < 0.85
    assert np.percentile(contrasts, 85) < 1
