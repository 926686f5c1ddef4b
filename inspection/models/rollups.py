"""Boards added up ahead of time. All of it can be worked out again."""

from django.db import models


class Rollup(models.Model):
    """A block of boards with consecutive ids, as they were when it was made."""

    number = models.BigIntegerField(primary_key=True)
    stamp = models.CharField(max_length=32)  # new with every version
    sums = models.BinaryField()
    boards = models.BinaryField()

    def __str__(self) -> str:
        return f"Rollup {self.number}"


class ChangedBoard(models.Model):
    """A board that its rollup may have wrong, or lack. The database's triggers write these."""

    board_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Changed board {self.board_id}"
