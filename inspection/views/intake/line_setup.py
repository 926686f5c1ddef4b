"""The guided set-up of a line. Every button posts to the one page, and changes only the draft."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from inspection.forms.lines import DragForm, OverlapForm, PixelForm, SizeForm
from inspection.forms.names import NamesForm
from inspection.intake.arrivals import read_upload
from inspection.intake.lines import line_setup
from inspection.intake.new_boards import path_problem
from inspection.intake.sources.samples import begin_with_last_board
from inspection.models import Line, LineDraft
from inspection.storage import pictures
from inspection.views.questions import ask_first
from inspection.vision.image_files.file_kinds import UnreadableImage, is_image_name
from inspection.vision.imaging.calibrate import CannotCalibrate
from inspection.vision.imaging.camera import Scale

from .camera_sources import live_context

_TOGGLES = "reversed", "mirrored", "descending"


def setup_page(request: HttpRequest, line_id: int) -> HttpResponse:
    """Show the steps of the set-up, or carry out the button that was pressed."""
    line = get_object_or_404(Line, pk=line_id)
    draft = LineDraft.objects.filter(line=line).first()
    if request.method != "POST":
        context = live_context(line) | {"draft": draft} | (_steps(draft) if draft else {})
        return render(request, "lines/setup.html", context)
    if "discard" in request.POST:
        return _discard(request, line)
    try:
        if "last_board" in request.POST:
            problems = begin_with_last_board(line)
        elif "begin" in request.POST or draft is None:
            problems = _begin(request, line)
        elif "confirm" not in request.POST:
            problems = _change(request, draft)
        elif request.POST["confirm"] not in ("", line_setup.fingerprint(draft)):
            problems = ["The set-up was changed in another tab. Check it as it is now, and confirm again."]
        elif line_setup.confirm(draft):
            messages.success(request, "The line is set up. New batches use this set-up; earlier ones keep their own.")
            return redirect(line)
        else:
            problems = ["The board cannot be judged with this set-up yet."]
    except CannotCalibrate as error:
        problems = [str(error)]
    for problem in problems:
        messages.error(request, problem)
    return redirect(request.path + ("#faces" if not problems and set(_TOGGLES) & set(request.POST) else ""))


def _discard(request: HttpRequest, line: Line) -> HttpResponse:
    lost = f"Its board, scale and directions are lost. {line} keeps the set-up that it had."
    ask_first(request, "Discard this unfinished set-up?", lost, "Discard it")
    LineDraft.objects.filter(line=line).delete()
    return redirect(line)


def _begin(request: HttpRequest, line: Line) -> list[str]:
    """Start a draft from the images of one board, and return any problems."""
    files = request.FILES.getlist("files")
    paths = request.POST.getlist("paths") or [file.name or "" for file in files]
    named = {path: partial(read_upload, file) for path, file in zip(paths, files, strict=False) if is_image_name(path)}
    problems = [problem for path in named if (problem := path_problem(path))]
    return problems or (line_setup.begin(line, named) if named else ["Choose the images of one board."])


def _change(request: HttpRequest, draft: LineDraft) -> list[str]:
    """Apply one step's form to the draft, and return any problems."""
    data, boards = request.POST, line_setup.sample_boards(draft)
    face = data.get("face", "")
    form: forms.Form
    if "name_pattern" in data:
        form = NamesForm(data, list(draft.files), draft.name_pattern)
        if form.problem:
            return [form.problem]
        draft.name_pattern = form.pattern
    elif "overlap_mm" in data:
        if (form := OverlapForm(data)).is_valid():
            draft.overlap_mm = form.cleaned_data["overlap_mm"]
    elif "by_size" in data:
        if (form := SizeForm(data)).is_valid():
            line_setup.scale_by_size(draft, **form.cleaned_data)
    elif face not in boards[0].faces:
        raise Http404
    elif "by_lines" in data:
        if (form := DragForm(data)).is_valid():
            line_setup.scale_by_lines(draft, face, form.lines)
    elif "by_pixels" in data:
        if (form := PixelForm(data)).is_valid():
            line_setup.set_scale(draft, face, Scale(**form.cleaned_data))
    else:
        form = forms.Form({})
        for what in set(_TOGGLES) & set(data):
            line_setup.toggle(draft, face, what)
    line_setup.save_draft(draft, is_directed="reversed" in data or "descending" in data)
    labels = {field.name: "" if field.is_hidden else f"{field.label}: " for field in form}
    return list(dict.fromkeys(f"{labels[name]}{error}" for name, errors in form.errors.items() for error in errors))


def _steps(draft: LineDraft) -> dict[str, Any]:
    """Return what the template needs for the steps that the draft has come to."""
    names = NamesForm({}, list(draft.files), draft.name_pattern)
    grouping = names.grouping()
    context: dict[str, Any] = {"names": names, "grouping": grouping, "can_change": True}
    if len(grouping.boards) > 1:
        return context
    result = line_setup.measure(draft) if draft.scale else None
    measured = {face.name: face for face in result.faces} if result else {}
    faces: list[dict[str, Any]] = []
    for name, slots in grouping.boards[0].faces.items():
        view, auto_id = draft.setup.view(name), f"face{len(faces)}-%s"
        pixel_form = PixelForm(initial=vars(view.scale) if view.scale else None, auto_id=auto_id)
        drag_form = DragForm(auto_id=auto_id)
        faces.append(
            {
                "name": name,
                "view": view,
                "slots": slots,
                "measured": measured.get(name),
                "pixel_form": pixel_form,
                "drag_form": drag_form,
            }
        )
    return context | {
        "faces": faces,
        "result": result,
        "fingerprint": line_setup.fingerprint(draft),
        "size_form": SizeForm(),
        "overlap_form": OverlapForm(initial={"overlap_mm": draft.overlap_mm}),
    }


@never_cache
def setup_picture(request: HttpRequest, line_id: int, kind: str, face: int) -> HttpResponse:
    """Return a face's first image as the camera gave it, or the whole face as it is joined."""
    draft = get_object_or_404(LineDraft, line=line_id)
    try:
        name = list(line_setup.sample_boards(draft)[0].faces)[face]
        if kind == "first":
            return HttpResponse(pictures.shrunk(line_setup.first_picture(draft, name)[0]), "image/jpeg")
        return HttpResponse(pictures.whole_face(line_setup.measure(draft), name), "image/jpeg")
    except (IndexError, KeyError, UnreadableImage, CannotCalibrate):
        raise Http404 from None
