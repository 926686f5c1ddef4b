"""The tables of where a line's decisions go, of what was sent, and of the links to the operator's screen."""

from django.conf import settings
from django.db import models

from .boards import Board
from .lines import Line


class Output(models.Model):
    """The machine that gets a line's decisions, and the bins and times that it works with."""

    class Protocol(models.TextChoices):
        MQTT = "mqtt", "MQTT"
        OPC_UA = "opcua", "OPC UA"
        MODBUS = "modbus", "Modbus TCP"

    line = models.OneToOneField(Line, models.CASCADE, related_name="output")
    is_on = models.BooleanField(default=False)
    # Only an administrator sets these.
    protocol = models.CharField(max_length=10, choices=Protocol, default=Protocol.MQTT)
    host = models.CharField(max_length=253)
    port = models.PositiveIntegerField()
    user = models.CharField(max_length=200, blank=True)
    password = models.CharField(max_length=300, blank=True)
    is_encrypted = models.BooleanField(default=False)
    server_certificate = models.TextField(blank=True)  # as PEM; for MQTT it may be that of the mill's authority
    own_certificate = models.TextField(blank=True)  # by which an OPC UA server knows Timberweb
    own_key = models.TextField(blank=True)
    topic = models.CharField(max_length=200, blank=True)
    node_pattern = models.CharField(max_length=200, blank=True)  # an OPC UA node id with {name} in it
    unit = models.PositiveIntegerField(default=1)
    first_register = models.PositiveIntegerField(default=0)
    is_confirmed = models.BooleanField(default=False)  # the machine answers each message with its sequence number
    # A manager sets these.
    bins = models.JSONField(default=dict)  # by the name of each grade
    reject_bin = models.PositiveIntegerField(null=True)
    diverted_bin = models.PositiveIntegerField(null=True)  # for a board that a rule diverts
    fallback_bin = models.PositiveIntegerField(null=True)
    deadline_ms = models.PositiveIntegerField(default=1000)  # from a board's last image
    expiry_seconds = models.PositiveIntegerField(default=60)  # after which a board has left the line
    keep_days = models.PositiveIntegerField(default=14)  # of the record
    # The sender keeps these.
    sender = models.UUIDField(null=True)  # the only one that may send, for as long as it keeps `seen_at` fresh
    seen_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Decisions of {self.line}"


class Decision(models.Model):
    """The one message about a live board, or a test message. It is open until it has been sent or given up."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting"
        SENDING = "sending", "Being sent"  # its content is stored, and the machine may have got it
        SENT = "sent", "Sent"
        TOO_OLD = "old", "Not sent: the images were old when they came"
        UNDELIVERED = "undelivered", "Not delivered before the board had left"
        SWITCHED_OFF = "off", "Not sent: decisions were switched off"

    class Fallback(models.IntegerChoices):
        """Why a board goes to the fallback bin. A PLC gets the number, and MQTT the name in lower case."""

        NONE = 0, "No fallback"
        LATE = 1, "Late"
        NEEDS_A_LOOK = 2, "Needs a look"
        NO_BIN = 3, "Its grade has no bin"
        TEST = 4, "Test"

    line = models.ForeignKey(Line, models.CASCADE, related_name="decisions")
    board = models.OneToOneField(Board, models.SET_NULL, null=True, related_name="decision")
    board_name = models.TextField()
    sequence = models.BigIntegerField(null=True)  # counts the line's messages; a board that was too old has none
    lug = models.BigIntegerField(null=True)  # the mill's own number
    imaged_at = models.DateTimeField()  # the moment of the board's last image
    due_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    closed_at = models.DateTimeField(null=True)
    fallback = models.IntegerField(choices=Fallback, default=Fallback.NONE)
    grade = models.CharField(max_length=200, blank=True)
    grade_number = models.IntegerField(default=0)  # 1 is the best of its rule set
    bin = models.IntegerField(null=True)
    cuts = models.JSONField(default=list)  # the fields of each `Cut`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["line", "sequence"], name="one_message_per_number")]
        indexes = [models.Index(fields=["line", "closed_at"], name="decisions_by_closing")]

    def __str__(self) -> str:
        return f"Message {self.sequence} of {self.line}"

    @property
    def delay_ms(self) -> int | None:
        """The time from the board's last image until the machine had its message."""
        if self.state != self.State.SENT or self.closed_at is None:
            return None
        return round(1000 * (self.closed_at - self.imaged_at).total_seconds())


class ScreenLink(models.Model):
    """A link that opens a line's operator screen, and nothing else, with no sign-in."""

    line = models.ForeignKey(Line, models.CASCADE, related_name="screen_links")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)  # the link itself is shown once and not kept
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")  # or the demo
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name
