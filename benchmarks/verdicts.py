"""Measure what the starter model's verdicts cost against those that the labels give, under rules of one grade.

python -m benchmarks.verdicts SOFTWOOD [--split test] [--model DIR]
"""

import argparse
from pathlib import Path

from inspection.vision.classes import defect_class
from inspection.vision.defects.findings import find, labels_as_findings
from inspection.vision.nets.model_folder import STARTER_FOLDER
from inspection.vision.nets.runtime import load_model
from inspection.vision.results import BoardResult, Face
from tests.one_grade import USUAL_LIMITS, one_grade_rules
from training.engine.evaluation.figures import HEADLINE, ROLLER_MARKS, Scores
from training.engine.evaluation.tally import tally
from training.engine.snapshot import labelled_strip
from training.runs.starter import softwood_faces

RULES = {"one grade": one_grade_rules(), "roller marks alone": one_grade_rules(USUAL_LIMITS[:1])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("softwood", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", type=Path, default=STARTER_FOLDER)
    options = parser.parse_args()
    model, boards = load_model(options.model), []
    for face in softwood_faces(options.softwood):
        if face.split == options.split:
            strip, shapes = labelled_strip(face)
            faces = (Face(face.face, strip.length_mm, strip.width_mm, ()),)
            both = find(model, strip, face.face), labels_as_findings(strip, face.face, shapes, defect_class)
            boards.append((*(BoardResult(faces, tuple(findings), (), True) for findings in both), face.checked))
    for name, rules in RULES.items():
        scores = Scores([tally(*board, rules, defect_class) for board in boards])
        print(f"{name}; the labels yield {scores.total('best_kept_mm') / scores.total('length_mm'):.3f}")
        for measure in HEADLINE + ROLLER_MARKS[1:] if rules == one_grade_rules() else HEADLINE:
            figure = scores.figure(measure)
            print(f"  {measure.title:24}{figure.value:.3f} ({figure.low:.3f} to {figure.high:.3f})")


if __name__ == "__main__":
    main()
