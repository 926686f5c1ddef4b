"""Boards, findings, labels and verdicts."""
