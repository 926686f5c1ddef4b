"""The message about one board, and its forms for MQTT and for a PLC."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from inspection.models import Decision

MOST_CUTS = 2  # the pieces that a PLC has variables for
NO_LUG = -1


@dataclass(frozen=True)
class Cut:
    """One piece to keep, in millimetres from the board's start."""

    start_mm: int
    end_mm: int
    grade: str
    grade_number: int
    bin: int


_NO_CUT = Cut(0, 0, "", 0, 0)


@dataclass(frozen=True)
class Message:
    """What the machine is told about one board."""

    line: str
    line_number: int
    board: str
    sequence: int
    lug: int | None
    grade: str
    grade_number: int
    cuts: tuple[Cut, ...]
    bin: int
    fallback: Decision.Fallback
    valid_until: datetime  # a decision's deadline, or the moment when a fallback's board has left the line

    @classmethod
    def of(cls, decision: Decision) -> "Message":
        """Return the message for a row whose content has been settled."""
        assert decision.sequence is not None and decision.bin is not None
        return cls(
            decision.line.name,
            decision.line_id,
            decision.board_name,
            decision.sequence,
            decision.lug,
            decision.grade,
            decision.grade_number,
            tuple(Cut(**cut) for cut in decision.cuts),
            decision.bin,
            Decision.Fallback(decision.fallback),
            decision.expires_at if decision.fallback else decision.due_at,
        )

    def as_json(self) -> dict[str, object]:
        """Return the message as MQTT carries it."""
        return {
            "line": self.line,
            "board": self.board,
            "sequence": self.sequence,
            "lug": self.lug,
            "grade": self.grade or None,
            "cuts": [asdict(cut) for cut in self.cuts],
            "bin": self.bin,
            "fallback": bool(self.fallback),
            "reason": self.fallback.name.lower() if self.fallback else None,
            "valid_until": self.valid_until.astimezone(UTC).isoformat(timespec="milliseconds"),
        }

    def as_numbers(self) -> dict[str, int]:
        """Return the small numbers that a PLC gets, by their names and in the order of their registers."""
        numbers = {"Fallback": int(self.fallback), "Bin": self.bin, "GradeNumber": self.grade_number}
        numbers["Pieces"] = len(self.cuts)
        for place, cut in enumerate((*self.cuts, *[_NO_CUT] * MOST_CUTS)[:MOST_CUTS], 1):
            numbers |= {f"Start{place}": cut.start_mm, f"End{place}": cut.end_mm}
            numbers |= {f"GradeNumber{place}": cut.grade_number, f"Bin{place}": cut.bin}
        return numbers | {"LineNumber": self.line_number}

    @property
    def lug_number(self) -> int:
        """The lug as a PLC gets it, which has no way to say that there is none."""
        return NO_LUG if self.lug is None else self.lug
