"""Tables of forms that never let an older page undo a newer save. They do for rows what `editing` does for fields."""

from functools import cached_property
from typing import Any

from django import forms
from django.forms.formsets import INITIAL_FORM_COUNT, TOTAL_FORM_COUNT
from django.http import QueryDict
from django.utils.safestring import SafeString

from .editing import NOT_SAVED, Texts, guard_html, in_words, read_seen, sent_texts, stored_texts

Row = dict[str, Texts]

_MOST_DIGITS = 3  # of the number of rows; Django refuses a longer table by itself


class _Guard(forms.HiddenInput):
    """Renders the hidden copy of the stored rows, as part of the management form that every formset's template has."""

    def __init__(self, html: SafeString) -> None:
        super().__init__()
        self._html = html

    def render(self, *args: Any, **kwargs: Any) -> SafeString:
        return self._html


class EditRows(forms.BaseFormSet):
    """The first base class of every formset whose rows are stored ones."""

    prefix: str
    key: tuple[str, ...] = ("id",)  # the fields that say which row is which

    def __init__(self, data: Any = None, *, stored: list[dict[str, Any]] | None = None, **options: Any) -> None:
        """Bind the table, and merge what was sent with any newer rows.

        `stored` is for a table that opens with rows other than the stored ones.
        """
        self._stored_options = options | ({"initial": stored} if stored is not None else {})
        self._note = ""
        if data is not None:  # with initial rows, a sent row that looks unchanged would be skipped
            options = options | {"initial": None}
        super().__init__(data, **options)
        seen = read_seen(self.data, self.prefix)
        if _are_rows(seen):
            names = next(iter(self._stored), self._unsent.empty_form.fields)  # the columns may have changed since
            seen = [{name: row.get(name, []) for name in names} for row in seen]
            if seen != self._stored and (sent := self._sent()) is not None:
                self._merge(seen, sent)

    @property
    def is_outdated(self) -> bool:
        """Whether the stored rows were changed after the page was shown."""
        return bool(self._note)

    def is_valid(self) -> bool:
        return super().is_valid() and not self.is_outdated

    @cached_property
    def management_form(self) -> Any:
        form = super().management_form
        guard = _Guard(guard_html(self.prefix, self._stored, self._note))
        form.fields["guard"] = forms.CharField(required=False, widget=guard)
        return form

    @cached_property
    def _unsent(self) -> "EditRows":
        """Return the same table as it would open now."""
        return type(self)(**self._stored_options)

    @cached_property
    def _stored(self) -> list[Row]:
        return [_as_row(form) for form in self._unsent.initial_forms]

    def _sent(self) -> list[Row] | None:
        """Return the rows that were sent, without the spare ones that nobody filled in."""
        total = self.data.get(self.add_prefix(TOTAL_FORM_COUNT), "")
        if not (total.isdecimal() and len(total) <= _MOST_DIGITS):
            return None
        spare = _as_row(self._unsent.empty_form)
        rows = ({name: sent_texts(self.data, f"{self.prefix}-{n}-{name}") for name in spare} for n in range(int(total)))
        return [row for row in rows if row != spare]

    def _keyed(self, rows: list[Row]) -> dict[str, Row]:
        """Return the rows by their keys. Rows that have the same key are told apart by their order."""
        keys = [[row.get(name) for name in self.key] for row in rows]
        return {f"{key} {keys[:place].count(key)}": rows[place] for place, key in enumerate(keys)}

    def _merge(self, seen: list[Row], sent: list[Row]) -> None:
        """Apply to the stored rows what the person changed in the rows that they saw, and say what that hides."""
        before, own, now = self._keyed(seen), self._keyed(sent), self._keyed(self._stored)
        merged, replaced = [], []
        for key, row in now.items():
            old = before.get(key, {})
            if key in own:
                merged.append(row | {name: texts for name, texts in own[key].items() if texts != old.get(name)})
            elif not old:
                merged.append(row)
            is_shown = merged[-1] == row if key in own else not old
            if row != old and not is_shown:
                replaced.append(row)
        for key, row in own.items():
            if key not in now and row != before.get(key) and not row.get("DELETE"):
                merged.append(row | {"id": []})  # it is new, or it was edited here and removed elsewhere
        self.data = self._as_data(merged)
        self._note = (
            f"{NOT_SAVED} This table was changed after you opened the page. It now shows those changes, with yours on "
            f"top.{self._list('These rows were removed', [row for key, row in before.items() if key not in now])}"
            f"{self._list('Yours would replace', replaced)} Check it, and save again."
        )

    def _list(self, heading: str, rows: list[Row]) -> str:
        fields = self._unsent.empty_form.visible_fields()
        cells = ([f"{one.label} {in_words(one, row[one.name])}" for one in fields if row.get(one.name)] for row in rows)
        return f" {heading}: {'; '.join(map(', '.join, cells))}." if rows else ""

    def _as_data(self, rows: list[Row]) -> QueryDict:
        data = QueryDict(mutable=True)
        data[self.add_prefix(TOTAL_FORM_COUNT)] = str(len(rows))
        data[self.add_prefix(INITIAL_FORM_COUNT)] = str(sum(bool(row.get("id")) for row in rows))
        for place, row in enumerate(rows):
            for name, texts in row.items():
                if texts:
                    data.setlist(f"{self.prefix}-{place}-{name}", texts)
        return data


class EditModelRows(EditRows, forms.BaseModelFormSet):
    """The `formset` to give to `modelformset_factory`."""


def _as_row(form: forms.BaseForm) -> Row:
    return {field.name: stored_texts(field, field.initial) for field in form}


def _are_rows(value: Any) -> bool:
    def is_row(row: Any) -> bool:
        return isinstance(row, dict) and all(
            isinstance(texts, list) and all(isinstance(text, str) for text in texts) for texts in row.values()
        )

    return isinstance(value, list) and all(map(is_row, value))
