"""Write the page of the docs that sets the publications' tables beside ours."""

import textwrap
from pathlib import Path

from training.publications.experiments import EXPERIMENTS
from training.publications.published import PUBLICATIONS
from training.publications.tables import side_by_side

PAGE = Path(__file__).parents[1] / "docs" / "publications.md"
_OPENING = """\
# The publications

Timberweb implements two published methods, one for mechanical damage and one for species. This page sets each of their
tables beside our runs of the same experiment. The product shows the same under **Models → Published results**. The
boards differ, so a higher figure does not show a better network.

A published name stands for the whole network with every layer trained. A [frozen trunk](models.md#other-networks) is
the quick variant. Each of our rows is one run, scored on the test split, with 95% intervals in brackets.

```
python -m benchmarks.publications SOFTWOOD SPECIES WORK [--minutes 5] [--only PATTERN...]
```

This command runs every experiment that has no result yet, records each in `training/publications/results.json`, and
writes this page. The folders and the processor are those of [Figures](figures.md). It uses a GPU if there is one, and
otherwise one core. You can stop it at any time, and it goes on from its checkpoints in the folder `WORK`.

| option | meaning |
| --- | --- |
| `--minutes N` | Sets the training time of each run. An experiment whose result is from a shorter run is run again. |
| `--only PATTERN...` | Chooses experiments by name, such as `periodic-resnet50-whole` or `'*-frozen'`. |
| `--again` | Forgets the chosen results first. Use it, with a new `WORK`, after a change to the methods. |
| `--weights DIR` | Names a folder of ImageNet weights. |
| `--trial` | Runs on a few boards to see that everything works, and records nothing. |

If a network's ImageNet weights cannot be had, the whole network learns from random weights, and its row says so. The
command repeats such a run once it has the weights. A frozen trunk is not run without them.
"""


def page_text(results):
    """Return the whole page for these results."""
    parts = [_OPENING, _paragraph(f"Of the {len(EXPERIMENTS)} experiments, {len(results)} have been run.")]
    for publication in PUBLICATIONS.values():
        parts += [f"## {publication.title}\n", _paragraph(publication.citation)]
        parts.append(_table(["what differs", "published", "ours"], publication.differences))
        for one in side_by_side(publication, results):
            parts += [f"### {one.table.title}\n", _paragraph(one.table.note)]
            header = ["network", "source", *(column.title for column in one.table.columns)]
            if one.rows:
                parts.append(_table(header, [[row.network, row.source, *map(_cell, row.cells)] for row in one.rows]))
            parts += map(_paragraph, one.not_run)
    return "\n".join(parts)


def _cell(cell):
    return f"{cell.text} ({cell.interval})" if cell.interval else cell.text


def _paragraph(text):
    return textwrap.fill(text, 120, break_on_hyphens=False) + "\n"


def _table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
