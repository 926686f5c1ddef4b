"""What the two publications report on their own boards, and which of our experiments answer each of their tables."""

from dataclasses import dataclass, field

from inspection.vision.nets.card import DECISION_RULES
from inspection.vision.nets.networks import PUBLISHED_NETWORKS

from .experiments import COMBINED, END_GRAIN, FROM_SPECIES, LONG_ALL, LONG_CLEAN, PERIODIC, Experiment, experiments_on


@dataclass(frozen=True)
class Column:
    """A column shows the figure with this key in each result."""

    title: str
    key: str
    pattern: str = "{:.3f}"


@dataclass(frozen=True)
class PublishedTable:
    """A table or a figure of a publication."""

    title: str
    note: str
    columns: list[Column]
    experiments: list[Experiment]
    theirs: dict[str, dict[str, float]] = field(default_factory=dict)  # by network, and then by a column's key


@dataclass(frozen=True)
class Publication:
    """A publication, with what differs between its work and ours as rows of a subject, theirs and ours."""

    title: str
    citation: str
    differences: list[tuple[str, str, str]]
    tables: list[PublishedTable]


def _by_network(keys: list[str], *rows: tuple[float, ...]) -> dict[str, dict[str, float]]:
    """Name the values of a table whose rows are AlexNet, GoogLeNet, ResNet-50 and VGG-16."""
    return {network: dict(zip(keys, row, strict=True)) for network, row in zip(PUBLISHED_NETWORKS, rows, strict=True)}


_MILLISECONDS = "{:,.0f} ms"
_PATCH_ACCURACY, _JACCARD = Column("Patch accuracy", "accuracy"), Column("Jaccard, undamaged", "jaccard")
_DAMAGED_IOU, _PATCH_TIME = Column("IoU, damaged", "iou"), Column("Time per patch", "patch ms", _MILLISECONDS)
_DAMAGE_COLUMNS = [
    _PATCH_ACCURACY,
    _JACCARD,
    Column("Clear patches right", "clear right"),
    Column("Damaged patches right", "damaged right"),
    _DAMAGED_IOU,
    Column("Faces falsely flagged", "falsely flagged"),
    Column("Faces missed", "missed"),
]
_DAMAGE_KEYS = ["accuracy", "jaccard", "clear right", "damaged right"]
_THEIR_PERIODIC = _by_network(
    _DAMAGE_KEYS,
    (0.857, 0.779, 0.92, 0.59),
    (0.907, 0.795, 0.91, 0.91),
    (0.913, 0.829, 0.94, 0.80),
    (0.927, 0.840, 0.95, 0.84),
)

RUDAKOV = Publication(
    "Mechanical damage",
    "N. Rudakov, T. Eerola, L. Lensu, H. Kälviäinen and H. Haario, Detection of mechanical damages in sawn timber "
    "using convolutional neural networks, GCPR 2018.",
    [
        (
            "Boards (Table 1)",
            "127 private boards of six images each, 89 to train on and 38 to test on.",
            "160 public faces from one mill, one image each: 112 to train on, 24 to tune on and 24 to test on.",
        ),
        (
            "Periodic marks",
            "Labelled by hand.",
            "Real marks of one roller, model-labelled by a filter. A score measures agreement with that filter.",
        ),
        (
            "Other damage",
            "Real. It is left out of the periodic set.",
            "Gouges and scratches painted on the real faces, so the combined task is synthetic. Patches with other "
            "damage are left out of the periodic task.",
        ),
        (
            "First weights",
            "A species model of a larger set of similar boards.",
            "ImageNet, unless the row says a species model. That is one of end grain, which is unlike these faces.",
        ),
        (
            "Training",
            "Caffe, for a time that is not given.",
            "PyTorch, for the time in each row. In a few minutes on one core, a whole network sees a small part of "
            "the patches, so its row does not show what it can reach. The threshold is tuned on the validation faces, "
            "and a network that has learned nothing then calls nearly every patch damaged.",
        ),
        ("Times", "A laptop's GeForce GTX 760M.", "The device in each row."),
    ],
    [
        PublishedTable(
            "Table 2: all mechanical damage combined",
            "The two columns of patches that are right give the confusion matrix. The last three columns are ours, "
            "since reporting nothing already scores well on the first two.",
            _DAMAGE_COLUMNS,
            experiments_on(COMBINED),
            _by_network(
                _DAMAGE_KEYS,
                (0.800, 0.692, 0.86, 0.58),
                (0.860, 0.700, 0.87, 0.84),
                (0.799, 0.624, 0.79, 0.83),
                (0.861, 0.696, 0.85, 0.89),
            ),
        ),
        PublishedTable(
            "Table 3: periodic marks",
            "Patches are cut and labelled by the paper's rules, so a perfect classifier has a patch accuracy of 1.",
            _DAMAGE_COLUMNS,
            experiments_on(PERIODIC),
            _THEIR_PERIODIC,
        ),
        PublishedTable(
            "Starting from a species model, against ImageNet",
            "The paper starts only from a species model. The task here is periodic marks.",
            [_PATCH_ACCURACY, _JACCARD, _DAMAGED_IOU],
            [*(one for one in experiments_on(PERIODIC) if one.in_full), *FROM_SPECIES],
            _THEIR_PERIODIC,
        ),
        PublishedTable(
            "Figure 7: share of faces with at least this Jaccard index",
            "The paper draws its curves and gives no values.",
            [Column(f"{step / 100}", f"jaccard from {step}", "{:.2f}") for step in (20, 40, 60, 70, 80, 90, 100)],
            experiments_on(PERIODIC) + experiments_on(COMBINED),
        ),
        PublishedTable(
            "Table 4: time per patch",
            "Ours includes cutting the patch and measuring the marks that are found.",
            [_PATCH_TIME],
            [one for one in experiments_on(PERIODIC) if one.network in PUBLISHED_NETWORKS],
            _by_network(["patch ms"], (22,), (23,), (51,), (101,)),
        ),
    ],
)

_F1, _RULES = Column("F1", "f1"), [Column(title, rule) for rule, title in DECISION_RULES.items()]
_CLEAN = experiments_on(END_GRAIN) + experiments_on(LONG_CLEAN)
_PATCH_COUNTS = 1, 2, 5, 10, 25, 50

SHUSTROV = Publication(
    "Species",
    "D. Shustrov, Species identification of wooden material using convolutional neural networks, master's thesis, "
    "Lappeenranta University of Technology, 2018.",
    [
        (
            "Boards (Tables 2 and 3)",
            "1,115 private boards of fir, pine and spruce: 778 to train on, 159 to tune on and 177 to test on.",
            "Real end grain: 806 close-ups of 21 species, 506, 136 and 164 in the three splits. Two splits may show "
            "the same block. Generated boards: 72 of three species, six images each, 36, 12 and 24 in the splits.",
        ),
        (
            "Patches",
            "About 250 a board, of which 5% show some backdrop.",
            "A close-up gives four and has no backdrop, so the two patch sets and the number of patches are compared "
            "on generated boards alone. Those give over 100, and are far easier to tell apart than real wood.",
        ),
        (
            "First weights",
            "ImageNet, and random ones for AlexNet.",
            "The same, except that a frozen AlexNet starts from ImageNet too.",
        ),
        (
            "Training",
            "Caffe, for 4.5 to 14 hours.",
            "PyTorch, for the time in each row, on patches that are turned, mirrored and varied. A frozen network "
            "also learns from the validation boards, once it has been tuned on them.",
        ),
        (
            "Answers",
            "Every board gets a name.",
            "The same in these tables, from up to 50 patches. Inspection can also answer “unsure” or “unknown”.",
        ),
        ("Times", "A server with two GeForce GTX Titan Black.", "The device in each row."),
    ],
    [
        PublishedTable(
            "Table 4: single patches of high quality",
            "A frozen network's parameters are those of its trunk.",
            [
                _PATCH_ACCURACY,
                _F1,
                Column("Parameters", "millions", "{:.1f} M"),
                Column("Training", "training s", "{:,.0f} s"),
                _PATCH_TIME,
            ],
            _CLEAN,
            _by_network(
                ["accuracy", "f1", "millions", "training s", "patch ms"],
                (0.923, 0.92, 56.87, 16218, 20),
                (0.961, 0.95, 5.97, 25933, 20),
                (0.7022, 0.675, 23.51, 50663, 50),
                (0.819, 0.681, 134.26, 47987, 40),
            ),
        ),
        PublishedTable(
            "Table 5: single patches, all of them",
            "The networks learn from all patches and are scored on all, also those that show backdrop.",
            [_PATCH_ACCURACY, _F1],
            experiments_on(LONG_ALL),
            _by_network(["accuracy", "f1"], (0.915, 0.915), (0.947, 0.94), (0.715, 0.685), (0.687, 0.681)),
        ),
        PublishedTable(
            "Table 6: boards by the three rules, from patches of high quality",
            "The thesis reads about 250 patches of a board. We read up to 50.",
            [*_RULES, Column("Time per board", "ms with 50", _MILLISECONDS)],
            _CLEAN,
            _by_network(
                [*DECISION_RULES, "ms with 50"],
                (0.988, 0.988, 0.988, 2640),
                (0.994, 0.994, 0.994, 4770),
                (0.761, 0.711, 0.711, 9490),
                (0.70, 0.706, 0.706, 7180),
            ),
        ),
        PublishedTable(
            "Table 7: boards by the three rules, from all patches",
            "The models are those of Table 5.",
            _RULES,
            experiments_on(LONG_ALL),
            _by_network(
                list(DECISION_RULES),
                (0.989, 0.989, 0.989),
                (0.994, 0.994, 0.994),
                (0.783, 0.764, 0.764),
                (0.721, 0.721, 0.721),
            ),
        ),
        PublishedTable(
            "Figure 30 and Table 8: share of boards right, by the number of patches",
            "The patches are drawn at random 100 times. The thesis gives values for 25 alone.",
            [Column(str(count), f"right with {count}") for count in _PATCH_COUNTS],
            experiments_on(LONG_ALL),
            _by_network(["right with 25"], (0.986,), (0.994,), (0.780,), (0.721,)),
        ),
        PublishedTable(
            "Table 8: time per board, by the number of patches",
            "Finding the board in its images is not counted in ours.",
            [Column(str(count), f"ms with {count}", _MILLISECONDS) for count in _PATCH_COUNTS],
            experiments_on(LONG_ALL),
            _by_network(["ms with 25"], (260,), (470,), (950,), (720,)),
        ),
    ],
)

PUBLICATIONS = {"damage": RUDAKOV, "species": SHUSTROV}
