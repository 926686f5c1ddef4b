"""Write lengths and counts as the sentences of verdicts and review reasons give them."""


def metres(length_mm: float) -> str:
    """Write a length in metres with two decimals, and without the unit."""
    return f"{length_mm / 1000:z.2f}"


def counted(count: float, noun: str, plural: str = "") -> str:
    """Write a number with its noun, as in "1 board" and "1,200 boards". Give a plural that is not the noun plus s."""
    number = f"{count:,.2f}".rstrip("0").rstrip(".")
    return f"{number} {noun if number == '1' else plural or f'{noun}s'}"
