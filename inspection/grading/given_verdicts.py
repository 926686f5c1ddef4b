"""Work out what a board sells under a verdict that the rules did not give: a person's, or one from before grades."""

from .grades import Piece, Rules


def given_pieces(
    rules: Rules, outcome: str, grade: str, keep_mm: tuple[int, int] | None, length_mm: float | None
) -> tuple[Piece, ...]:
    """Return the piece that a trim keeps, or the most valuable length of the grade that an accepted board holds."""
    if outcome == "trim" and keep_mm:
        return (Piece(*keep_mm, grade),)
    if outcome != "accept":
        return ()
    room_mm, rank = (length_mm or 0) - 2 * rules.end_trim_mm, rules.rank(grade)
    lengths_mm = (one.length_mm for one in rules.products if one.grade == rank and one.length_mm <= room_mm)
    if (sold_mm := next(lengths_mm, None)) is None:
        return ()
    return (Piece(rules.end_trim_mm, rules.end_trim_mm + sold_mm, grade),)
