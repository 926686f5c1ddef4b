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
    product = rules.best_product(grade, (length_mm or 0) - 2 * rules.end_trim_mm)
    return (Piece(rules.end_trim_mm, rules.end_trim_mm + product.length_mm, grade),) if product else ()
