"""Write and read a rule set as a JSON document. Storage, downloads, uploads and `inspect --rules` all use this form."""

import json
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, fields
from difflib import get_close_matches
from typing import Any, NamedTuple

from .grades import Grade, Rules
from .limits import COUNTS, MEASURES, SIDES, SIZES, ZONES, Limit

FORMAT, VERSION = "timberweb-rules", 1
ONLY_GRADE = "Standard"  # the name that rules from before there were grades get for theirs
SHORTEST_MM, LONGEST_MM = 100, 60_000
MOST_GRADES, MOST_LIMITS, MOST_LENGTHS = 20, 200, 200  # the last two in each grade
LONGEST_GRADE_NAME, LONGEST_NAME, LONGEST_CURRENCY = 40, 200, 8
MOST_BYTES = 2_000_000
MOST_STRENGTH = 100
_LEAST_PRICE, _MOST_PRICE = 0.0001, 1e12

Document = dict[str, Any]


class BadRules(ValueError):
    """A rule set cannot be used. The message says where in it the fault is, and what is expected there."""


class NamedRules(NamedTuple):
    name: str
    rules: Rules


def to_document(rules: Rules, name: str = "") -> Document:
    """Give the rules as plain values. A limit's fields are left out where they have their defaults."""
    settings = {field.name: getattr(rules, field.name) for field in fields(Rules) if field.name != "grades"}
    head = {"format": FORMAT, "version": VERSION} | ({"name": name} if name else {})
    return head | settings | {"grades": [_grade_document(grade) for grade in rules.grades]}


def _grade_document(grade: Grade) -> Document:
    prices = [grade.prices[length_mm] for length_mm in grade.lengths_mm]
    return {
        "name": grade.name,
        "lengths_mm": list(grade.lengths_mm),
        "price": prices[0] if len(set(prices)) == 1 else prices,
        "limits": [_limit_document(limit) for limit in grade.limits],
    }


def _limit_document(limit: Limit) -> Document:
    changed = {one.name: value for one in fields(Limit) if (value := getattr(limit, one.name)) != one.default}
    return {"classes": [], "measure": limit.measure, "most": limit.most} | changed | {"classes": list(limit.classes)}


def write_rules(rules: Rules, name: str = "") -> bytes:
    return json.dumps(to_document(rules, name), indent=2, ensure_ascii=False).encode() + b"\n"


def read_rules(content: bytes, file: str) -> NamedRules:
    """Read a rule set's file, whose name is given for the messages."""
    with _within(file):
        if len(content) > MOST_BYTES:
            raise BadRules("it is too large to be a rule set.")
        if not content.strip():
            raise BadRules("it is empty.")
        try:
            document = json.loads(content, object_pairs_hook=_without_repeats)
        except json.JSONDecodeError as error:
            raise BadRules(f"it is not JSON ({error.msg} at line {error.lineno}, column {error.colno}).") from error
        except BadRules:
            raise
        except (ValueError, RecursionError) as error:
            raise BadRules("it is not JSON text in UTF-8. Use a file that was downloaded from Rules.") from error
        rules = from_document(document)
        return NamedRules(_text(document, "name", LONGEST_NAME), rules)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    if repeated := _repeated([key for key, _ in pairs]):
        raise BadRules(f'"{repeated}" is given twice in one place.')
    return dict(pairs)


def _repeated(values: Sequence[Any]) -> Any:
    return next((value for value, count in Counter(values).items() if count > 1), None)


def check_rules(rules: Rules) -> None:
    """Raise `BadRules` unless these rules could be read back from their file."""
    from_document(to_document(rules))


def from_document(document: object) -> Rules:
    """Read rules from plain values. An unknown key is refused, since a misspelt limit would otherwise never apply."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise BadRules(f'it is not a rule set, since it lacks "format": "{FORMAT}".')
    if (version := document.get("version")) != VERSION:
        raise BadRules(f'its "version" is {json.dumps(version)}, and this release of Timberweb reads {VERSION}.')
    values = _entry(document, _defaults(Rules) | {"format": "", "version": 0, "name": ""})
    grades = tuple(_grade(entry, number) for number, entry in enumerate(_list(values, "grades", 1, MOST_GRADES), 1))
    if repeated := _repeated([grade.name.casefold() for grade in grades]):
        raise BadRules(f'two grades are named "{repeated}".')
    rules = Rules(
        grades,
        chips_price=_number(values, "chips_price", _MOST_PRICE),
        ignored_mm=_number(values, "ignored_mm", LONGEST_MM),
        end_trim_mm=_whole(values, "end_trim_mm", LONGEST_MM),
        cuts_in_two=_flag(values, "cuts_in_two"),
        kerf_mm=_whole(values, "kerf_mm", LONGEST_MM),
        pith_face=_text(values, "pith_face", LONGEST_NAME),
        divert_under_width_mm=_number_or_none(values, "divert_under_width_mm", LONGEST_MM),
        divert_wrong_species=_flag(values, "divert_wrong_species"),
        currency=_text(values, "currency", LONGEST_CURRENCY),
        per_cubic_metre=_flag(values, "per_cubic_metre"),
    )
    if not rules.products:
        raise BadRules("chips fetch more than every grade, so nothing would be sold.")
    return rules


def _grade(entry: object, number: int) -> Grade:
    with _within(f"grade {number}"):
        values = _entry(entry, {"name": "", "lengths_mm": None, "price": None, "limits": None})
        if not (name := _text(values, "name", LONGEST_GRADE_NAME)):
            raise BadRules('"name" is missing.')
    with _within(f"grade {name}"):
        lengths = _list(values, "lengths_mm", 1, MOST_LENGTHS)
        lengths = [_whole({"lengths_mm": length}, "lengths_mm", LONGEST_MM, SHORTEST_MM) for length in lengths]
        if repeated := _repeated(lengths):
            raise BadRules(f"the length {repeated} mm is given twice.")
        prices = values["price"] if isinstance(values["price"], list) else [values["price"]] * len(lengths)
        if len(prices) != len(lengths):
            raise BadRules(f'"price" must be one number, or a list with one for each of the {len(lengths)} lengths.')
        prices = [_number({"price": price}, "price", _MOST_PRICE, _LEAST_PRICE) for price in prices]
        limits = tuple(_limit(one, place) for place, one in enumerate(_list(values, "limits", 0, MOST_LIMITS), 1))
        return Grade(name, limits, dict(sorted(zip(lengths, prices, strict=True))))


def _limit(entry: object, number: int) -> Limit:
    with _within(f"limit {number}"):
        values = _entry(entry, _defaults(Limit))
        classes = [_text({"classes": name}, "classes", LONGEST_NAME) for name in _list(values, "classes", 1, 100)]
        limit = Limit(
            tuple(dict.fromkeys(classes)),
            _choice(values, "measure", MEASURES),
            _number(values, "most", LONGEST_MM),
            _number(values, "width_percent", 1000),
            _number(values, "from_mm", LONGEST_MM),
            _flag(values, "by_longest_side"),
            _number_or_none(values, "above_strength", MOST_STRENGTH),
            _choice(values, "side", SIDES),
            _text(values, "face", LONGEST_NAME),
            _choice(values, "zone", ZONES),
            _number(values, "zone_mm", LONGEST_MM),
        )
        check_limit(limit)
        return limit


def check_limit(limit: Limit) -> None:
    """Raise `BadRules` if a limit's fields do not go together."""
    if not all(limit.classes):
        raise BadRules("a class has no name.")
    if limit.measure in COUNTS and limit.most != int(limit.most):
        raise BadRules("a number of findings must be whole.")
    if limit.measure.endswith("_percent") and limit.most > 100:
        raise BadRules("a share cannot be more than 100%.")
    if limit.measure == "strength" and limit.most > MOST_STRENGTH:
        raise BadRules(f"a strength cannot be more than {MOST_STRENGTH}.")
    if limit.width_percent and limit.measure not in SIZES:
        raise BadRules("only a limit on size can grow with the width.")
    if bool(limit.zone) != bool(limit.zone_mm):
        raise BadRules("a zone needs both its place and its size in mm.")


def from_old_rules(
    limits: Sequence[Mapping[str, Any]],
    lengths_mm: Sequence[int],
    prices: Sequence[float] = (),
    currency: str = "",
    per_cubic_metre: bool = True,
) -> Rules:
    """Turn a rule set as release 0.5 stored it into one of a single grade, which gives the same verdicts."""
    converted = tuple(
        Limit(
            (old["defect"],),
            most=old.get("per_metre", 0),
            from_mm=old.get("from_mm", 0),
            by_longest_side=bool(old.get("from_mm")),
            above_strength=old.get("above_strength"),
            face=old.get("face", ""),
        )
        for old in limits
    )
    grade = Grade(ONLY_GRADE, converted, dict(zip(lengths_mm, prices or [1] * len(lengths_mm), strict=True)))
    return Rules((grade,), currency=currency if prices else "", per_cubic_metre=per_cubic_metre)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except BadRules as error:
        raise BadRules(f"{place}: {error}") from error


def _defaults(kind: type) -> Document:
    return {field.name: None if field.default is MISSING else field.default for field in fields(kind)}


def _entry(entry: object, defaults: Document) -> Document:
    if not isinstance(entry, dict):
        raise BadRules("it must be an object in { }.")
    for key in entry:
        if key not in defaults:
            raise BadRules(f'"{key}" is not known. {did_you_mean(key, defaults)}')
    return defaults | entry


def did_you_mean(word: str, known: Collection[str]) -> str:
    """Suggest the nearest of the known words, or else list them."""
    near = get_close_matches(word, known, 1)
    return f'Did you mean "{near[0]}"?' if near else f"Use one of: {', '.join(filter(None, known))}."


def _wrong(values: Document, key: str, expected: str) -> BadRules:
    given = "is missing" if values[key] is None else f"is {json.dumps(values[key])[:60]}"
    return BadRules(f'"{key}" {given}, but must be {expected}.')


def _list(values: Document, key: str, fewest: int, most: int) -> list[Any]:
    if not isinstance(values[key], list) or not fewest <= len(values[key]) <= most:
        raise _wrong(values, key, f"a list of {fewest} to {most}")
    return values[key]


def _number(values: Document, key: str, most: float, least: float = 0) -> float:
    if isinstance(values[key], bool) or not isinstance(values[key], int | float) or not least <= values[key] <= most:
        raise _wrong(values, key, f"a number from {least} to {most:,.0f}")
    return values[key]


def _number_or_none(values: Document, key: str, most: float) -> float | None:
    return None if values[key] is None else _number(values, key, most)


def _whole(values: Document, key: str, most: int, least: int = 0) -> int:
    if (number := _number(values, key, most, least)) != int(number):
        raise _wrong(values, key, "a whole number of millimetres")
    return int(number)


def _flag(values: Document, key: str) -> bool:
    if not isinstance(values[key], bool):
        raise _wrong(values, key, "true or false")
    return values[key]


def _text(values: Document, key: str, longest: int) -> str:
    text = values.get(key, "")
    if not isinstance(text, str) or len(text) > longest:
        raise _wrong(values, key, f"text of at most {longest} characters")
    if any(unicodedata.category(letter) in ("Cc", "Cs") and not letter.isspace() for letter in text):
        raise _wrong(values, key, "text without control characters")
    return " ".join(text.split())


def _choice(values: Document, key: str, choices: Collection[Any]) -> Any:
    if not isinstance(values[key], str) or values[key] not in choices:
        raise _wrong(values, key, f"one of {', '.join(map(json.dumps, choices))}")
    return values[key]
