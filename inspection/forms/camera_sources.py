"""The forms of a line's camera sources, one for each kind."""

from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from django import forms

from inspection.intake.sources.editing import save_source
from inspection.models import CameraSource, Line
from inspection.vision.continuous.video import NETWORK_SCHEMES, UnreadableVideo, read_file

from .editing import EditForm
from .fields import NumberField
from .lines import free_folder

_USUAL_FACES = "top", "bottom"
_FURTHEST_MM = 50_000
_DEVICE = r"^([0-9]{1,2}|/dev/video[0-9]+|/dev/v4l/by-(id|path)/[\w.:+-]+)$"
_ON_THE_WATCHER = "As the computer that runs Timberweb sees it."


def free_faces(line: Line) -> list[str]:
    """Return the line's faces that have no source yet."""
    taken = set(line.camera_sources.values_list("face", flat=True))
    faces = dict.fromkeys([*_USUAL_FACES, *sorted(face for face, _ in line.layout)])
    return [face for face in faces if face not in taken]


class SourceForm(EditForm, forms.ModelForm):
    """What every kind of source is asked."""

    face = forms.ChoiceField(label="Face that it sees")
    distance_mm = NumberField(
        label="Distance after the first camera, mm",
        min_value=0,
        max_value=_FURTHEST_MM,
        help_text="Along the belt. Leave it at 0 for the camera that boards reach first.",
    )

    class Meta:
        model = CameraSource
        fields = ["face", "address", "along", "distance_mm", "paused"]
        labels = {"along": "Boards move through the picture", "paused": "Pause"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        source = self.instance
        faces = dict.fromkeys(filter(None, [source.face, *free_faces(source.line)]))
        cast(forms.ChoiceField, self.fields["face"]).choices = [(face, face.capitalize()) for face in faces]
        self.fields["face"].error_messages["invalid_choice"] = "That face has a source already."
        if not source.pk:
            del self.fields["paused"]

    def save(self, commit: bool = True) -> CameraSource:
        return save_source(self.instance, only_new=self.cleaned_data.get("only_new", False))


class FramesForm(SourceForm):
    address = forms.CharField(
        label="Folder", max_length=1000, help_text=f"{_ON_THE_WATCHER} It is this camera's alone."
    )
    only_new = forms.BooleanField(label="Leave out the frames that are there now", required=False)
    field_order = ["face", "address", "only_new", "delete_taken"]

    class Meta(SourceForm.Meta):
        fields = [*SourceForm.Meta.fields, "delete_taken"]
        labels = SourceForm.Meta.labels | {"delete_taken": "Delete each frame once its board is stored"}

    def clean_address(self) -> str:
        return free_folder(self.cleaned_data["address"], self.initial.get("address"))


class FileForm(SourceForm):
    address = forms.CharField(label="Video file", max_length=1000, help_text=f"{_ON_THE_WATCHER} It is played once.")

    def clean_address(self) -> str:
        path = Path(self.cleaned_data["address"].strip('"'))
        if str(path) != self.initial.get("address"):
            try:
                if not (path.is_absolute() and path.is_file()):
                    raise UnreadableVideo("There is no such file. Give its whole path.")
                next(read_file(path))
            except (UnreadableVideo, OSError) as error:
                raise forms.ValidationError(getattr(error, "strerror", None) or str(error)) from None
        return str(path)


class UsbForm(SourceForm):
    address = forms.RegexField(
        _DEVICE,
        label="Camera",
        max_length=1000,
        strip=True,
        help_text="Its number, from 0. On Linux, a path under /dev/v4l/by-id stays the same after replugging.",
        error_messages={"invalid": "Give the camera's number, such as 0, or its path, such as /dev/video0."},
    )

    def clean_address(self) -> str:
        others = CameraSource.objects.filter(kind=CameraSource.Kind.USB).exclude(pk=self.instance.pk)
        if other := others.filter(address=self.cleaned_data["address"]).first():
            raise forms.ValidationError(f"That is the {other}.")
        return str(self.cleaned_data["address"])


class _UnshownInput(forms.PasswordInput):
    """Can be read while it is typed, but is never sent back to the page."""

    input_type = "text"


class NetworkForm(SourceForm):
    secret_address = forms.CharField(
        label="Address",
        max_length=1000,
        widget=_UnshownInput({"autocomplete": "off", "spellcheck": "false"}),
        help_text="Such as rtsp://user:password@10.0.0.20/stream1. Only its host is ever shown again.",
    )
    field_order = ["face", "secret_address"]

    class Meta(SourceForm.Meta):
        fields = [name for name in SourceForm.Meta.fields if name != "address"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["secret_address"].required = False
            self.fields["secret_address"].help_text = f"Leave it empty to keep the one at {self.instance.address}."

    def clean_secret_address(self) -> None:
        if not (address := self.cleaned_data["secret_address"]):
            return
        try:
            parts = urlsplit(address)
            # With a / ? or # in it, the start of a password would pass for the host and port, and be shown.
            is_sound = parts.scheme in NETWORK_SCHEMES and parts.hostname and parts.port != 0
            is_sound = is_sound and "@" not in parts.path + parts.query + parts.fragment and " " not in address
        except ValueError:
            is_sound = False
        if not is_sound:
            raise forms.ValidationError(
                "Give an address that starts with rtsp://, rtsps://, http:// or https://. "
                "In a password, write / as %2F, ? as %3F, # as %23, @ as %40 and a space as %20.",
            )
        self.instance.secret_address = parts.scheme + address[len(parts.scheme) :]
        self.instance.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


FORMS: dict[str, type[SourceForm]] = {
    CameraSource.Kind.FRAMES: FramesForm,
    CameraSource.Kind.NETWORK: NetworkForm,
    CameraSource.Kind.USB: UsbForm,
    CameraSource.Kind.FILE: FileForm,
}
