"""The forms that issue reports, one for each kind."""

from typing import Any

from django import forms

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.pareto import cause_title
from inspection.analytics.selection import Selection
from inspection.mill.classes import defect_classes
from inspection.models import Batch, DefectClass, Line, Report, User
from inspection.models.summaries import DIVERTED, OVERRIDDEN
from inspection.reports import issuing

from .fields import EndField, MomentField

_OFFERED_BATCHES = 300
# Nearly every board of a good delivery has these, and sorting them is what grades are for. Dirt costs nothing.
_ORDINARY_CLASSES = "live_knot", "knot_with_crack", "dead_knot", "resin", "marrow", "quartzity", "dirt"


class ReportForm(forms.Form):
    """The base of the forms. `title` and `about` introduce a kind of report on the page."""

    title = about = ""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if field := self.fields.get("batch"):
            offered = [*Batch.objects.order_by("-id")[:_OFFERED_BATCHES], self.initial.get("batch")]
            names = {one.pk: one.title for one in offered if one}
            blank = [] if field.required else [("", "Any batch")]
            field.widget.choices = [*blank, *names.items()]

    def issue(self, author: User) -> Report:
        raise NotImplementedError

    def left_out(self) -> Selection | None:
        """Return the boards that an issued report leaves out until a person has looked at them, if there are any."""
        return None


class ShiftReportForm(ReportForm):
    title, about = "Shift report", "Grades, value, what costs most, rollers and alerts."
    moment = MomentField(label="Any time in the shift")
    line = forms.ModelChoiceField(Line.objects.all(), empty_label="Every line", required=False)

    def issue(self, author: User) -> Report:
        return issuing.issue_shift_report(author=author, **self.cleaned_data)


class BatchReportForm(ReportForm):
    title, about = "Batch report", "The same, for one batch."
    batch = forms.ModelChoiceField(Batch.objects.all())

    def issue(self, author: User) -> Report:
        return issuing.issue_batch_report(author=author, **self.cleaned_data)


class PullListForm(ReportForm):
    title, about = "Boards to pull", "For each package, the boards that are not accepted."
    batch = forms.ModelChoiceField(Batch.objects.all(), required=False)
    since, until = MomentField(label="From", required=False), EndField(label="To", required=False)
    # These come with the filter of a list of boards.
    line = forms.ModelChoiceField(Line.objects.all(), required=False, widget=forms.HiddenInput)
    supplier, shift, species, product, customer, grade, name, search = (
        forms.CharField(required=False, strip=False, widget=forms.HiddenInput) for _ in range(8)
    )

    @property
    def narrowed_to(self) -> list[object]:
        """Return the values of the filters that came from a list of boards and have no visible field."""
        values = [self.initial.get(field.name) for field in self.hidden_fields() if field.name != "search"]
        return [value for value in values if value]

    def issue(self, author: User) -> Report:
        return issuing.issue_pull_list(Selection(**self.cleaned_data), author)


class ClaimForm(PullListForm):
    title, about = (
        "Supplier claim",
        "For what the chosen defects have cost, with pictures. Its boards and their images are kept.",
    )
    supplier = forms.CharField(widget=forms.Select, strip=False)
    reasons = forms.MultipleChoiceField(label="Claim for")
    note = forms.CharField(
        label="Words to the supplier", required=False, max_length=2000, widget=forms.Textarea({"rows": 2})
    )
    field_order = ["supplier"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        suppliers = (
            Batch.objects.exclude(supplier="").order_by("supplier").values_list("supplier", flat=True).distinct()
        )
        self.fields["supplier"].widget.choices = [(name, name) for name in suppliers]
        classes, known = list(DefectClass.objects.all()), defect_classes()
        self.fields["reasons"] = forms.MultipleChoiceField(
            label="Claim for",
            choices=[
                (name, cause_title(name, known)) for name in (*(row.name for row in classes), DIVERTED, OVERRIDDEN)
            ],
            # Mechanical damage is usually the mill's own doing.
            initial=[row.name for row in classes if row.kind == "natural" and row.name not in _ORDINARY_CLASSES],
            widget=forms.CheckboxSelectMultiple,
        )

    def issue(self, author: User) -> Report:
        return issuing.issue_claim(self._chosen(), self.cleaned_data["reasons"], self.cleaned_data["note"], author)

    def left_out(self) -> Selection | None:
        unjudged = self._chosen().but(verdict="review")
        return unjudged if BoardQuery(unjudged).totals.boards else None

    def _chosen(self) -> Selection:
        return Selection(
            **{name: value for name, value in self.cleaned_data.items() if name not in ("reasons", "note")}
        )


FORMS = {"shift": ShiftReportForm, "batch": BatchReportForm, "pull": PullListForm, "claim": ClaimForm}
