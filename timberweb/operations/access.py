"""Who may read, and who may change, at each address. One that is not listed here is for administrators only."""

from collections.abc import Collection
from dataclasses import dataclass

from inspection.models import Role

ANYONE = None  # with no sign-in
VIEWER, REVIEWER, MANAGER, ADMINISTRATOR = Role.VIEWER, Role.REVIEWER, Role.MANAGER, Role.ADMINISTRATOR
READING = "GET", "HEAD", "OPTIONS"


@dataclass(frozen=True)
class Access:
    """The lowest role that may read an address, and the lowest that may change anything through it."""

    read: Role | None
    change: Role | None
    editors: tuple[str, ...] = ()  # keys of the query with which its page opens for changes

    def role_for(self, method: str | None, query: Collection[str]) -> Role | None:
        """Return the role that a request needs, or None if it needs no sign-in."""
        is_reading = method in READING and not any(key in query for key in self.editors)
        return self.read if is_reading else self.change


def only(role: Role | None) -> Access:
    """Return the access for an address that takes the same role to read and to change."""
    return Access(role, role)


READ_ONLY = Access(VIEWER, ADMINISTRATOR)
UNLISTED = only(ADMINISTRATOR)

ACCESS: dict[str, Access] = {
    # Without an account
    "sign-in": only(ANYONE),
    "first-account": only(ANYONE),
    "healthz": only(ANYONE),
    "api-schema": only(ANYONE),
    "api-docs": only(ANYONE),
    "linked-screen": only(ANYONE),  # these two check the secret in their address
    "linked-screen-picture": only(ANYONE),
    # One's own account
    "sign-out": only(VIEWER),
    "account": only(VIEWER),
    "tokens": only(VIEWER),
    "token-revoke": only(VIEWER),
    # Results
    "home": READ_ONLY,
    "targets": only(MANAGER),
    "tally": READ_ONLY,
    "tally-csv": READ_ONLY,
    "tally-excel": READ_ONLY,
    "outturn-csv": READ_ONLY,
    "outturn-excel": READ_ONLY,
    "boards-csv": READ_ONLY,
    "boards-excel": READ_ONLY,
    "reports": Access(VIEWER, MANAGER),
    "report": READ_ONLY,
    "report-withdraw": only(MANAGER),
    # Rollers
    "rollers": READ_ONLY,
    "roller": Access(VIEWER, MANAGER),
    "source": READ_ONLY,
    "evidence": READ_ONLY,
    "evidence-picture": READ_ONLY,
    "roller-new": only(MANAGER),
    "roller-edit": only(MANAGER),
    "maintenance-delete": only(MANAGER),
    # Alerts
    "alerts": READ_ONLY,
    "alert": Access(VIEWER, REVIEWER),
    "delivery": only(ADMINISTRATOR),
    "destination": only(ADMINISTRATOR),
    # Batches
    "batches": READ_ONLY,
    "batch": READ_ONLY,
    "batch-species": only(REVIEWER),
    "upload": only(MANAGER),
    "sample-manifest": only(MANAGER),
    "upload-preview": only(MANAGER),
    "batch-again": only(MANAGER),
    "batch-calibrate": only(MANAGER),
    "batch-direction": only(MANAGER),
    "batch-details": only(MANAGER),
    "batch-delete": only(MANAGER),
    "batch-restore": only(MANAGER),
    "batch-preview": only(MANAGER),
    "batch-add": only(MANAGER),
    "batch-file": only(MANAGER),
    "batch-finish": only(MANAGER),
    # Boards
    "search": READ_ONLY,
    "boards": READ_ONLY,
    "board": Access(VIEWER, REVIEWER, editors=("edit", "queue", "audit")),
    "board-history": READ_ONLY,
    "board-files": Access(VIEWER, MANAGER),
    "image-remove": only(MANAGER),
    "face-picture": READ_ONLY,
    "tile": READ_ONLY,
    "crop": READ_ONLY,
    "preview": READ_ONLY,
    "example": READ_ONLY,
    "patches": Access(VIEWER, REVIEWER),
    "patch-picture": READ_ONLY,
    "board-labels": only(REVIEWER),
    "board-clear": only(REVIEWER),
    "board-override": only(REVIEWER),
    "revision-restore": only(REVIEWER),
    # Packages
    "packages": Access(VIEWER, MANAGER),
    "package": Access(VIEWER, MANAGER),
    "package-assign": only(MANAGER),
    "package-undo": only(MANAGER),
    # Review
    "review": Access(REVIEWER, MANAGER),
    "review-group": only(REVIEWER),
    "review-set-aside": only(REVIEWER),
    "audit": only(REVIEWER),
    "gallery": only(REVIEWER),
    "book": only(REVIEWER),
    "example-unpin": only(REVIEWER),
    "labels": Access(REVIEWER, MANAGER),
    "labels-export": only(REVIEWER),
    # Rules
    "rules": READ_ONLY,
    "rule-set": Access(VIEWER, MANAGER),
    "rule-set-new": only(MANAGER),
    "rule-set-upload": only(MANAGER),
    "rule-set-download": READ_ONLY,
    "rule-set-apply": only(MANAGER),
    "strength": READ_ONLY,
    "classes": Access(VIEWER, MANAGER),
    "species": Access(VIEWER, MANAGER),
    # Lines
    "lines": Access(VIEWER, MANAGER),
    "line": Access(VIEWER, MANAGER),
    "shifts": only(MANAGER),
    "line-details": only(MANAGER),
    "line-setup": only(MANAGER),
    "line-picture": only(MANAGER),
    "camera-sources": only(MANAGER),
    "camera-picture": only(MANAGER),
    "camera-source-new": only(ADMINISTRATOR),
    "camera-source": only(ADMINISTRATOR),
    "decisions": Access(VIEWER, MANAGER),
    "decision-record": READ_ONLY,
    "decision-connection": only(ADMINISTRATOR),
    "decision-certificate": only(ADMINISTRATOR),
    "decision-switch": only(ADMINISTRATOR),
    "screen": READ_ONLY,
    "screen-picture": READ_ONLY,
    "screen-links": only(MANAGER),
    "screen-link-revoke": only(MANAGER),
    # Models
    "models": READ_ONLY,
    "model": Access(VIEWER, MANAGER),
    "run": READ_ONLY,
    "comparison": READ_ONLY,
    "publications": READ_ONLY,
    "comparison-progress": READ_ONLY,
    "examples": READ_ONLY,
    "labels-picture": READ_ONLY,
    "trial-picture": READ_ONLY,
    "model-upload": only(MANAGER),
    "model-download": only(MANAGER),
    "model-promote": only(MANAGER),
    "model-remove": only(MANAGER),
    "species-stop": only(MANAGER),
    "train": only(MANAGER),
    "run-cancel": only(MANAGER),
    "run-resume": only(MANAGER),
    "compare": only(MANAGER),
    "demo-remove": only(MANAGER),
    # The installation
    "jobs": READ_ONLY,
    "job-cancel": only(MANAGER),
    "job-retry": only(MANAGER),
    "system": only(MANAGER),
    "storage": only(MANAGER),
    "retention": only(MANAGER),
    "changes": only(MANAGER),
    "resume": only(ADMINISTRATOR),
    "users": only(ADMINISTRATOR),
    "user": only(ADMINISTRATOR),
    # With a token, which has the role of its user
    "metrics": READ_ONLY,
    "board-list": Access(VIEWER, MANAGER),
    "board-detail": READ_ONLY,
    "finding-list": READ_ONLY,
    "figure-list": READ_ONLY,
    "tally-list": READ_ONLY,
    "batch-list": READ_ONLY,
    "batch-detail": READ_ONLY,
    "package-assignment-list": Access(VIEWER, MANAGER),
    "package-assignment-detail": Access(VIEWER, MANAGER),
    "line-list": READ_ONLY,
    "line-detail": READ_ONLY,
    "model-list": READ_ONLY,
    "model-detail": READ_ONLY,
    "run-list": READ_ONLY,
    "run-detail": READ_ONLY,
}
