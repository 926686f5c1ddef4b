from typing import Any

from django import forms

from ..models import Batch
from ..vision.camera import MAX_MM_PER_PX, MAX_OVERLAP_MM, MAX_WIDTH_MM, MIN_MM_PER_PX, MIN_WIDTH_MM
from ..vision.face import MAX_IMAGE_LENGTH_MM
from ..vision.naming import BadPattern, compile_pattern
from .fields import NumberField

_FIELDS_OF = {"pixels": ("mm_per_px_along", "mm_per_px_across"), "board": ("known_width_mm", "known_length_mm")}


class CameraForm(forms.ModelForm):
    scale_from = forms.ChoiceField(choices=[(name, name) for name in _FIELDS_OF], initial="pixels")
    mm_per_px_along = NumberField(
        label="Along the board, mm per pixel", required=False, min_value=MIN_MM_PER_PX, max_value=MAX_MM_PER_PX
    )
    mm_per_px_across = NumberField(
        label="Across the board, mm per pixel", required=False, min_value=MIN_MM_PER_PX, max_value=MAX_MM_PER_PX
    )
    known_width_mm = NumberField(label="Width, mm", required=False, min_value=MIN_WIDTH_MM, max_value=MAX_WIDTH_MM)
    known_length_mm = NumberField(label="Length, mm", required=False, min_value=100, max_value=MAX_IMAGE_LENGTH_MM)
    overlap_mm = NumberField(
        label="Overlap of images, mm",
        help_text="Used only where the pictures do not show it. 0 if images follow each other without overlap.",
        required=False,
        max_value=MAX_OVERLAP_MM,
    )

    class Meta:
        model = Batch
        fields = [
            "mm_per_px_along",
            "mm_per_px_across",
            "known_width_mm",
            "known_length_mm",
            "known_board",
            "along",
            "overlap_mm",
        ]
        labels = {"known_board": "Which board", "along": "Boards run"}
        widgets = {"known_board": forms.TextInput(attrs={"placeholder": "the first", "size": 12})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        along = self.fields["along"]
        assert isinstance(along, forms.ChoiceField)
        along.choices = [("", "As the pictures show"), *list(along.choices)[1:]]  # type: ignore[arg-type]
        if self.instance.known_length_mm and not self.instance.scale:
            self.initial["scale_from"] = "board"

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        for method, names in _FIELDS_OF.items():
            for name in names:
                if method != values.get("scale_from"):
                    values[name] = None
                    self.errors.pop(name, None)
                elif values.get(name) is None and name not in self.errors:
                    self.add_error(name, "Fill this in.")
        return values


class UploadForm(CameraForm):
    class Meta(CameraForm.Meta):
        fields = ["name", "name_pattern", *CameraForm.Meta.fields]
        labels = {"name": "Batch name", "name_pattern": "File names", **CameraForm.Meta.labels}
        help_texts = {"name_pattern": "B001_top_1.jpg fits {board}_{face}_{n}. Any other image is a whole board."}

    def clean_name_pattern(self) -> str:
        try:
            compile_pattern(self.cleaned_data["name_pattern"])
        except BadPattern as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["name_pattern"]
