from ..models import RuleSet, User
from ..vision.verdict import Rules


def current_rules() -> RuleSet:
    return RuleSet.objects.order_by("id").last() or save_rules(Rules(), None)


def save_rules(rules: Rules, author: User | None) -> RuleSet:
    return RuleSet.objects.create(
        author=author,
        lengths_mm=list(rules.lengths_mm),
        max_strength=rules.max_strength,
        cut_from_mm=dict(rules.cut_from_mm),
    )
