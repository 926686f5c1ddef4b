"""Count how one model's result on one board differs from the board's labels."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace

from inspection.grading.grades import UNDECLARED, Declared, Rules
from inspection.grading.misjudgement import covered, misjudgement
from inspection.grading.verdict import judge
from inspection.vision.classes import Classes
from inspection.vision.metrics import match_boxes
from inspection.vision.results import BoardResult, Finding

Tally = dict[str, float]  # sums over boards are meaningful, which is what the bootstrap needs
COMBINED = "combined "  # before the keys that count all mechanical damage, and not periodic marks alone
NO_GRADE = "(none)"
GRADE_KEYS = "labelled as ", "graded as "  # before the names of the labels' grade and the model's


def cell_key(matrix: str, truth: str, said: str) -> str:
    """Return the key under which a cell of a confusion matrix is counted."""
    return f"{matrix} {truth} {said}"


def only_checked(result: BoardResult, checked: Collection[str]) -> BoardResult:
    """Leave out the findings of classes that nobody looked for, since they are neither right nor wrong."""
    return replace(result, findings=tuple(finding for finding in result.findings if finding.defect in checked))


def tally(
    found: BoardResult,
    truth: BoardResult,
    checked: Collection[str],
    rules: Rules,
    classes: Classes,
    declared: Declared = UNDECLARED,
) -> Tally:
    """Count the differences between two results, both of which hold checked classes only."""
    counts: Tally = _sold(found, truth, rules, classes, declared)
    for name in checked:
        if classes(name).kind != "periodic":
            counts |= _boxes(name, found, truth)
    for prefix, damage, left_out in damage_tasks(checked, classes):
        counts |= {prefix + key: value for key, value in tally_spans(found, truth, damage, left_out).items()}
    return counts


def damage_tasks(checked: Collection[str], classes: Classes) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield each task of the published patch method that these classes allow.

    A task is given as the prefix of its keys, the classes that count as damage, and those that it leaves out.
    """
    periodic, others = (
        [name for name in sorted(checked) if classes(name).kind == kind] for kind in ("periodic", "mechanical")
    )
    if periodic:
        yield "", periodic, others
    if others:
        yield COMBINED, periodic + others, []


def _sold(found: BoardResult, truth: BoardResult, rules: Rules, classes: Classes, declared: Declared) -> Tally:
    rules = replace(rules, divert_under_width_mm=None, divert_wrong_species=False)  # no damage model decides these
    verdict, right = (judge(result, rules, classes, declared) for result in (found, truth))
    cost = misjudgement(verdict, right, truth, rules, declared)
    counts = {"boards": 1, "right": cost.is_right, cell_key("verdict", right.outcome, verdict.outcome): 1}
    if cost.graded and len(rules.grades) > 1:
        counts[cell_key("grade", right.grade or NO_GRADE, verdict.grade or NO_GRADE)] = 1
        counts |= {key + one.grade: 1 for key, one in zip(GRADE_KEYS, (right, verdict), strict=True) if one.grade}
    return asdict(cost) | counts


def _boxes(name: str, found: BoardResult, truth: BoardResult) -> Tally:
    def on(face: str, result: BoardResult) -> list[Finding]:
        return [finding for finding in result.findings if (finding.face, finding.defect) == (face, name)]

    matches = match_boxes(
        [
            ([(f.score, f.box_mm) for f in on(face.name, found)], [f.box_mm for f in on(face.name, truth)])
            for face in truth.faces
        ]
    )
    return {
        f"hits {name}": int(matches.hits.sum()),
        f"found {name}": len(matches.hits),
        f"labels {name}": matches.labels,
    }


def tally_spans(found: BoardResult, truth: BoardResult, damage: Collection[str], left_out: Collection[str]) -> Tally:
    """Count the published Jaccard index of the undamaged length, and ours of the damaged length, face by face.

    Length that has only damage of the classes in `left_out` counts neither way.
    """
    counts: Counter[str] = Counter()
    jaccards: Tally = {}
    for face in truth.faces:
        marked, labelled, other = (
            covered([f for f in result.findings if f.face == face.name and f.defect in names], int(face.length_mm))
            for result, names in ((found, damage), (truth, damage), (truth, left_out))
        )
        counted = labelled | ~other
        marked, labelled = marked[counted], labelled[counted]
        either_clear = int((~marked | ~labelled).sum())
        jaccards[face.name] = int((~marked & ~labelled).sum()) / either_clear if either_clear else 1.0
        counts.update(
            {
                "faces": 1,
                "marks both_mm": int((marked & labelled).sum()),
                "marks either_mm": int((marked | labelled).sum()),
                "faces falsely flagged": bool(marked.any() and not labelled.any()),
                "faces missed": bool(labelled.any() and not marked.any()),
            }
        )
        counts.update(f"jaccard from {step}" for step in range(0, 101, 5) if 100 * jaccards[face.name] >= step)
    return {**counts, "jaccard": sum(jaccards.values())}
