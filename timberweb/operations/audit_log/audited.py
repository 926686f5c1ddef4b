"""What the audit log leaves out, and where it files the rest.

Every table and every field is recorded unless it is named here, so a new one needs nothing. Name it here only if
Timberweb keeps it for itself, and works it out from what people do.
"""

import re
from collections.abc import Collection
from functools import cache

from django.db.models import Model

from inspection.decisions.links.link import ADDRESS_FIELDS
from inspection.models import Board, Output
from timberweb.operations.models import Change

from .writes import Action

Subject = Change.Subject

# Boards come in through these addresses one by one, and a sign-in only hashes an old password anew.
UNRECORDED_ADDRESSES = {"board-list", "batch-file", "sign-in"}
# These commands run the installation, do a worker's work, or replace its tables as a whole.
UNRECORDED_COMMANDS = {"start", "restore", "migrate", "sort_uploads"}

_OWN_APPS = {"axes", "sessions", "contenttypes", "timberweb"}
OWN_TABLES = {
    *("operations.Change", "operations.Forecast"),
    *("inspection.SourceState", "inspection.LineReading"),
    *("inspection.Heartbeat", "inspection.TakenFile", "inspection.LineMonitor", "inspection.Delivery"),
    "inspection.Decision",
    *("inspection.Inspection", "inspection.Verdict", "inspection.Summary", "inspection.Mark"),
    *("inspection.Spelling", "inspection.Backfill", "inspection.StaleSpan", "inspection.SumPeriod"),
    *("inspection.BoardSum", "inspection.SourceSum", "inspection.CellSum", "inspection.OpenSum"),
    *("inspection.CauseSum", "inspection.PieceSum"),
    *(
        "inspection.QueuePlace",
        "inspection.SetAside_boards",
        "inspection.Audit",
        "inspection.Evidence",
        "inspection.ManifestRow",
        "inspection.PackageMove",
        "inspection.SmallPicture",
    ),
    *("training.SnapshotEntry", "training.ComparedBoard", "training.Trial", "training.Comparison_contenders"),
    *("training.Comparison", "training.Extraction", "training.ExtractedPatch"),
}
# These come with every board. Only what a person does to them afterwards is recorded.
_ADDED_WITH_BOARDS = {"inspection.Job", "inspection.Image"}
# A person asks for such work, and Timberweb then keeps its row and removes it.
_REQUESTS = {"inspection.PendingChange"}
OWN_FIELDS = {
    "inspection.Alert": {"key", "examples"},
    "inspection.ApiToken": {"used_at"},
    "inspection.Batch": {"upload_key", "time_is_given", "is_being_erased", "earlier_corrections"},
    "inspection.Board": {"job", "verdict", "signature", "missing", "lot", "split_is_fixed", "reviewed_at"},
    "inspection.Image": {"batch", "board", "stored_at", "removed_at", "is_new"},
    "inspection.Job": {"token", "due_at", "not_before", "publications", "attempts", "error", "board_ids"},
    "inspection.LabelRevision": {"images", "editor_key", "corrects", "is_checked", "is_about_damage", "blind_answer"},
    "inspection.LineDraft": {"files"},
    "inspection.Mill": {"reported_until"},
    "inspection.Output": {"sender", "seen_at", "problem", "own_certificate", "server_certificate"},
    "inspection.Override": {"signature"},
    "inspection.TrainedModel": {"card", "digest", "active"},  # a promotion says which is at work
    "inspection.User": {"last_login", "date_joined"},
    "inspection.Watch": {"scanned_at", "backlog", "problem", "landmarks"},
    "training.Run": {"job", "curve", "left_out", "error", "lacks_weights", "in_full", "model"},
}
_SECRET = re.compile(r"password|passphrase|secret|token|digest|credential|(^|_)key($|_)")

_TABLES_BY_SUBJECT = {
    Subject.LABELS: ("LabelRevision", "Example", "ReviewSettings"),
    Subject.VERDICTS: ("Override", "SetAside"),
    Subject.RULES: ("RuleSet", "DefectClass", "Species"),
    Subject.LINES: ("Line", "Shift"),
    Subject.ROLLERS: ("Roller",),
    Subject.ALERTS: ("Alert",),
    Subject.REPORTS: ("Report",),
    Subject.MODELS: ("TrainedModel", "Promotion", "Run"),
    Subject.DATA: ("Batch", "Job", "PendingChange", "PackageAssignment"),
    Subject.DELIVERY: ("Destination",),
    Subject.USERS: ("User", "ApiToken"),
}
_SUBJECTS = {name: subject for subject, names in _TABLES_BY_SUBJECT.items() for name in names}


def is_recorded(table: type[Model], action: Action, fields: Collection[str]) -> bool:
    """Return whether the audit log records such a write. `fields` are those that an update sets."""
    label = table._meta.label
    if table._meta.app_label in _OWN_APPS or label in OWN_TABLES:
        return False
    if label in _REQUESTS:
        return action == Action.ADDED
    if action == Action.CHANGED:
        return not OWN_FIELDS.get(label, set()).issuperset(fields)
    return action == Action.REMOVED or label not in _ADDED_WITH_BOARDS


def is_secret(name: str) -> bool:
    """Return whether a field or key holds a secret. The log says that it has changed, but never gives its values."""
    return bool(_SECRET.search(name.casefold()))


@cache
def is_of_boards(table: type[Model]) -> bool:
    """Return whether a table grows with the boards, so that one action may write very many of its rows."""
    return table is Board or any(field.related_model is Board for field in table._meta.concrete_fields)


def subject_of(table: type[Model], fields: Collection[str] = ()) -> Subject:
    """Return the subject under which the log files a write.

    A table that is not listed is filed with the one that it belongs to.
    """
    if any(name.startswith("mail_") for name in fields):
        return Subject.DELIVERY
    if table is Output and not (fields and set(fields).isdisjoint(ADDRESS_FIELDS)):
        return Subject.DELIVERY  # only an administrator sees a machine's address
    if {"species", "known_species"} & set(fields) and table.__name__ in ("Board", "Batch"):
        return Subject.LABELS
    if subject := _SUBJECTS.get(table.__name__):
        return subject
    owners = (field.related_model for field in table._meta.concrete_fields if field.is_relation and not field.null)
    subjects = (subject_of(owner) for owner in owners if isinstance(owner, type) and owner is not table)
    return next((subject for subject in subjects if subject != Subject.USERS), Subject.SETTINGS)
