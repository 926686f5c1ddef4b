"""Put a written row into the words of the audit log: what was done to what, and each old and new value."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import BinaryField, Field, Model
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator, capfirst

from inspection.intake.changes.batch_cameras import INSPECTING_STEPS
from inspection.intake.changes.batch_rules import APPLY_RULES
from inspection.models import Batch, LabelRevision, Override, PendingChange, ProductionRun, RuleSet, User
from inspection.storage.retention import KEEP_FIELDS, in_words
from training.models import Promotion, Run

from .audited import OWN_FIELDS, is_secret, subject_of
from .writes import Action, Write

_MAX_VALUE_LENGTH = 600
_NOTHING = "none"
# A webhook's path lets anyone post to it, and a server's address may hold a password.
_ADDRESS = re.compile(r"(?P<scheme>\b[a-z][a-z0-9+]*://)(?:\S*@)?(?P<host>[^\s/?#]*)(?P<rest>\S*)", re.IGNORECASE)
_AUTHORS = {"author", "created_by"}  # the entry itself says who

_SETTINGS = {"Mill", "ReviewSettings"}  # tables of one row, whose defaults hold until it is first saved

# The pages' words for tables and fields that have another name in the code.
_NOUNS = {
    "ApiToken": "token",
    "CameraSource": "camera source",
    "Example": "pinned picture",
    "LineDraft": "draft",
    "Maintenance": "log entry",
    "Mill": "settings of the mill",
    "RuleSetVersion": "rules",
    "TrainedModel": "model",
    "User": "account",
    "Watch": "watched folder",
}
_FIELD_TITLES = {
    "counts": "labels",
    "document": "rules",
    "delete_taken": "delete files once they are taken",
    "is_active": "may sign in",
    "mm_per_px_across": "mm per pixel across",
    "mm_per_px_along": "mm per pixel along",
    **{name: f"keep images ({source})" for name, source in KEEP_FIELDS.items()},
}
# A new row of these tables takes the place of an earlier one: the field that they share, and the one that orders them.
_VERSIONS = {
    "LabelRevision": ("board", "pk"),
    "Override": ("board", "pk"),
    "RuleSetVersion": ("rule_set", "number"),
    "ProductionRun": ("line", "since"),
}


@dataclass(frozen=True)
class ChangeText:
    """What the audit log says about one write."""

    subject: str
    text: str
    details: tuple[str, ...] = ()  # a line for each value
    link: str = ""


def describe(write: Write, with_values: bool = True) -> ChangeText | None:
    """Return the log's words for a write, or None if no recorded field differs.

    `with_values` says whether the values of a row that was added or removed are listed.
    """
    if isinstance(write.row, PendingChange):
        return _describe_request(write.row)
    if write.action == Action.ADDED and type(write.row).__name__ in _SETTINGS:
        write = Write(type(write.row)(), write.row)
    row, changed = write.row, _changed_fields(write.before, write.after)
    if write.action == Action.CHANGED and not changed:
        return None
    details: list[str] = []
    if write.action == Action.CHANGED:
        details = [line for field in changed for line in _difference(field, write.before, row)]
    elif with_values and write.after and (earlier := _earlier_version(row)):
        details = [line for field in _changed_fields(earlier, row) for line in _difference(field, earlier, row)]
    elif with_values:
        details = [_value_line(field, row) for field in changed]
    names = [field.name for field in changed] if write.action == Action.CHANGED else []
    return ChangeText(
        subject_of(type(row), names),
        _plain(_heading(write, names)),
        tuple(capfirst(_plain(line)) for line in details),
        _link(row) if write.after else "",
    )


def _describe_request(change: PendingChange) -> ChangeText | None:
    """Describe a step that inspects or judges boards again. The others carry out a change that has its own entry."""
    batch = change.batch
    if change.step == APPLY_RULES.name and batch:
        text = f"Applied {change.arguments['rules']} to the batch {_name(batch)}"
        return ChangeText(subject_of(RuleSet), _plain(text), link=_link(batch))
    if change.step not in {step.name for step in INSPECTING_STEPS} or batch is None or not batch.boards.exists():
        return None
    text = f"Asked for the batch {_name(batch)} to be inspected again"
    return ChangeText(subject_of(PendingChange), _plain(text), link=_link(batch))


def noun(table: type[Model], count: int = 1) -> str:
    """Return the pages' word for one row of a table, or for several."""
    if count > 1:
        return "batches" if table is Batch else str(table._meta.verbose_name_plural)
    return _NOUNS.get(table.__name__, str(table._meta.verbose_name))


def _heading(write: Write, changed: list[str]) -> str:
    row, verb = write.row, write.action.capitalize()
    match row, write.action:
        case LabelRevision() as revision, Action.ADDED:
            return f"Saved the labels of board {revision.board}"
        case Override() as override, Action.ADDED if override.outcome:
            verdict = f"{override.outcome} as {override.grade}" if override.grade else override.outcome
            return f"Set the verdict of board {override.board} to {verdict}: {override.reason}"
        case Override() as override, Action.ADDED:
            return f"Took back the override of board {override.board}"
        case Promotion() as promotion, Action.ADDED:
            model, previous = promotion.model or "no model", promotion.previous or "none"
            return f"Put {model} to work for {promotion.task}, in place of {previous}"
        case Run() as run, Action.ADDED:
            return f"Started to train a {run.task} model: {run}"
        case ProductionRun() as production, _:
            return f"{verb} what runs on {production.line} from {_text(production.since)}"
        case _ if "revoked_at" in changed:
            verb = "Revoked"
        case _ if "deleted_at" in changed:
            verb = "Deleted" if getattr(row, "deleted_at", None) else "Restored"
    name, kind = _name(row), noun(type(row))
    return f"{verb} {name}" if f"{name} ".casefold().startswith(f"{kind} ") else f"{verb} the {kind} {name}"


def _name(row: Model) -> str:
    try:
        return Truncator(str(row)).chars(_MAX_VALUE_LENGTH)
    except ObjectDoesNotExist:  # its name is made of a row that went just before it
        return f"no. {row.pk}"


def _link(row: Model) -> str:
    match row:
        case LabelRevision() | Override():
            return reverse("board-history", args=[row.board_id])
        case User():
            return reverse("user", args=[row.pk])
    address = getattr(row, "get_absolute_url", None)
    return address() if address and row.pk and not getattr(row, "deleted_at", None) else ""


def _earlier_version(row: Model) -> Model | None:
    if type(row).__name__ not in _VERSIONS:
        return None
    owner, order = _VERSIONS[type(row).__name__]
    earlier = {owner: getattr(row, f"{owner}_id"), f"{order}__lt": getattr(row, order)}
    return type(row)._base_manager.filter(**earlier).order_by(order, "pk").last()


def _changed_fields(before: Model | None, after: Model | None) -> list["Field[Any, Any]"]:
    """Return the recorded fields that differ.

    Of a row that was added or removed, these are the fields that have a value.
    """
    row = after or before
    assert row
    left_out = OWN_FIELDS.get(row._meta.label, set()) | _AUTHORS
    fields = [
        field
        for field in row._meta.concrete_fields
        if field.name not in left_out and not (field.primary_key or isinstance(field, BinaryField) or _is_clock(field))
    ]
    if before and after:
        return [field for field in fields if field.value_from_object(before) != field.value_from_object(after)]
    return [field for field in fields if _is_set(field.value_from_object(row))]


def _is_clock(field: "Field[Any, Any]") -> bool:
    return getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)


def _is_set(value: Any) -> bool:
    """Return whether a value is worth listing. A default that the database is yet to fill in is no value."""
    return value is not False and value not in (None, "", [], {}) and not hasattr(value, "resolve_expression")


def _title(field: "Field[Any, Any]") -> str:
    return _FIELD_TITLES.get(field.name, str(field.verbose_name).removeprefix("is "))


def _value_line(field: "Field[Any, Any]", row: Model) -> str:
    return f"{_title(field)}: {'set, and not shown' if is_secret(field.name) else _field_text(field, row)}"


def _difference(field: "Field[Any, Any]", before: Model | None, after: Model) -> Iterator[str]:
    assert before
    old, new = field.value_from_object(before), field.value_from_object(after)
    if is_secret(field.name):
        yield f"{_title(field)}: changed, and not shown"
    elif _is_nested(old) or _is_nested(new):
        yield from _nested_difference(_title(field), old, new)
    else:
        yield f"{_title(field)}: {_field_text(field, before)} → {_field_text(field, after)}"


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value))


def _are_named(items: list[Any]) -> bool:
    """Tell whether these are parts that have names, such as the grades of a rule set."""
    return bool(items) and all(isinstance(item, dict) and "name" in item for item in items)


def _nested_difference(title: str, old: Any, new: Any) -> Iterator[str]:
    """Yield a line for each part that differs, such as one limit of a rule set."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in old | new if old.get(key) != new.get(key)):
            if is_secret(key):
                yield f"{title}, {_words(key)}: changed, and not shown"
            else:
                yield from _nested_difference(f"{title}, {_words(key)}", old.get(key), new.get(key))
        return
    if isinstance(old, list) and isinstance(new, list) and _are_named(old + new):
        names = [[item["name"] for item in own] for own in (old, new)]
        yield from _nested_difference(title, *names)
        earlier = dict(zip(names[0], old, strict=True))
        for item in new:
            yield from _nested_difference(
                f"{title}, {item['name']}", earlier.get(item["name"], {"name": item["name"]}), item
            )
        return
    if isinstance(old, list) and isinstance(new, list) and _is_nested(old + new):
        old, new = [item for item in old if item not in new], [item for item in new if item not in old]
    if old != new:
        yield f"{title}: {_text(old)} → {_text(new)}"


def _field_text(field: "Field[Any, Any]", row: Model) -> str:
    value = field.value_from_object(row)
    if value is None:
        return _NOTHING
    if field.is_relation:
        try:
            return _name(getattr(row, field.name))
        except ObjectDoesNotExist:
            return f"no. {value}"
    if field.name in KEEP_FIELDS:
        return in_words(value)
    if field.name == "weekdays":
        return _text([calendar.day_abbr[day] for day in value])
    return _text(dict(field.flatchoices).get(value, value) if field.choices else value)


def _text(value: Any) -> str:
    match value:
        case bool():
            text = "yes" if value else "no"
        case float():
            text = f"{value:.10g}"
        case datetime():
            text = f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S}".removesuffix(":00")
        case time():
            text = f"{value:%H:%M}"
        case dict():
            parts = (
                f"{_words(key)} {_text(part)}" for key, part in value.items() if _is_set(part) and not is_secret(key)
            )
            text = f"({', '.join(parts)})" if value else ""
        case list() | tuple():
            text = ", ".join(f"({_text(item)})" if isinstance(item, list) else _text(item) for item in value)
        case _:
            text = "" if value is None else str(value)
    return Truncator(text).chars(_MAX_VALUE_LENGTH) or _NOTHING


def _words(key: str) -> str:
    return key.replace("_", " ")


def _plain(text: str) -> str:
    """Return the text on one line, with only the scheme and the host of any address in it."""
    return _ADDRESS.sub(
        lambda url: url["scheme"] + url["host"] + ("/…" if url["rest"].strip("/") else ""), " ".join(text.split())
    )
