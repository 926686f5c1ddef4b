"""The tables of rule sets and their versions."""

from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from inspection.grading.grades import Rules
from inspection.grading.rule_files import from_document

from .names import NameField


class _InUse(models.Manager["RuleSet"]):
    def get_queryset(self) -> models.QuerySet["RuleSet"]:
        return super().get_queryset().filter(removed_at=None)


class RuleSet(models.Model):
    """Named grading rules, with the goods that they are for. The rules themselves are in its versions."""

    name = NameField(max_length=200, unique=True)
    products = models.JSONField(default=list)
    customers = models.JSONField(default=list)
    is_default = models.BooleanField(default=False)  # for goods that no other is for
    synthetic = models.BooleanField(default=False)
    removed_at = models.DateTimeField(null=True)  # it stays, out of sight, for the boards that it judged

    objects = _InUse()
    with_removed = models.Manager["RuleSet"]()

    class Meta:
        db_table = "inspection_rulebook"
        ordering = ["-is_default", "name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("rule-set", args=[self.pk])

    @cached_property
    def newest(self) -> "RuleSetVersion":
        return self.versions.latest("number")


class RuleSetVersion(models.Model):
    """One version of a rule set. It never changes, and the newest is in force."""

    rule_set = models.ForeignKey(RuleSet, models.CASCADE, related_name="versions", db_column="book_id")
    number = models.IntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    document = models.JSONField()  # the rules, in the form of a downloaded file
    reprices = models.BooleanField(default=False)  # its prices also value the boards of earlier versions

    class Meta:
        db_table = "inspection_ruleset"
        constraints = [models.UniqueConstraint(fields=["rule_set", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"{self.rule_set}, version {self.number}"

    @cached_property
    def value(self) -> Rules:
        return from_document(self.document)

    @property
    def has_prices(self) -> bool:
        """Whether its prices are the mill's own. Relative ones are never shown as money."""
        return bool(self.currency)

    @property
    def currency(self) -> str:
        return self.document["currency"]

    @property
    def per_cubic_metre(self) -> bool:
        return self.document["per_cubic_metre"]

    @property
    def grade_names(self) -> list[str]:
        return [grade["name"] for grade in self.document["grades"]]

    def can_price(self, other: "RuleSetVersion") -> bool:
        """Tell whether this version has a price for every grade of the other."""
        return set(other.grade_names) <= set(self.grade_names)

    def price_list(self) -> "RuleSetVersion":
        """Return the version that puts a value on the boards that this one judged."""
        later = RuleSetVersion.objects.filter(rule_set=self.rule_set_id, number__gt=self.number, reprices=True)
        return next((version for version in later.order_by("-number") if version.can_price(self)), self)
