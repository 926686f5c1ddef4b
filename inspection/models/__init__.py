"""Define the tables of the inspection app, with one module for each subject."""

from .accounts import ApiToken, Role, User
from .alerts import Alert, AlertNote, Delivery, Destination, LineMonitor
from .boards import Batch, Board, Image
from .camera_sources import CameraSource, LineReading, SourceState
from .changes import StaleSpan
from .decisions import Decision, Output, ScreenLink
from .jobs import Heartbeat, Job
from .labels import DefectClass, Example, LabelRevision
from .lines import Line, LineDraft, ProductionRun, Shift, TakenFile, Watch
from .mill import Mill, RestorePause
from .names import Spelling
from .packages import PackageAssignment, PackageMove
from .pending_changes import PendingChange
from .reports import Evidence, Report
from .results import Inspection, Override, Verdict
from .review import Audit, QueuePlace, ReviewSettings, SetAside
from .rollers import Maintenance, Roller
from .rules import RuleSet, RuleSetVersion
from .small_pictures import SmallPicture
from .species import Species
from .summaries import Backfill, Mark, Summary
from .sums import BoardSum, CauseSum, CellSum, OpenSum, PieceSum, SourceSum, SumPeriod
from .targets import Targets
from .trained_models import TrainedModel
from .uploads import ManifestRow

__all__ = [
    "Alert",
    "AlertNote",
    "ApiToken",
    "Audit",
    "Backfill",
    "Batch",
    "Board",
    "BoardSum",
    "CameraSource",
    "CauseSum",
    "CellSum",
    "Decision",
    "DefectClass",
    "Delivery",
    "Destination",
    "Evidence",
    "Example",
    "Heartbeat",
    "Image",
    "Inspection",
    "Job",
    "LabelRevision",
    "Line",
    "LineDraft",
    "LineMonitor",
    "LineReading",
    "Maintenance",
    "ManifestRow",
    "Mark",
    "Mill",
    "OpenSum",
    "Output",
    "Override",
    "PackageAssignment",
    "PackageMove",
    "PendingChange",
    "PieceSum",
    "ProductionRun",
    "QueuePlace",
    "Report",
    "RestorePause",
    "ReviewSettings",
    "Role",
    "Roller",
    "RuleSet",
    "RuleSetVersion",
    "ScreenLink",
    "SetAside",
    "Shift",
    "SmallPicture",
    "SourceState",
    "SourceSum",
    "Species",
    "Spelling",
    "StaleSpan",
    "SumPeriod",
    "Summary",
    "TakenFile",
    "Targets",
    "TrainedModel",
    "User",
    "Verdict",
    "Watch",
]
