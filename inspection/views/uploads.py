"""The upload page. Its script shows a preview, makes the batches, sends a few files at a time, and then finishes."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.core.signing import BadSignature
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from ..formats import BadFile
from ..formats.archive import MAX_ENTRIES, MAX_UNPACKED_BYTES
from ..formats.manifest import COLUMNS, match_files, parse_manifest
from ..formats.table import MAX_TABLE_BYTES, check_table_size
from ..forms.batches import UploadForm
from ..forms.names import Grouping, NamesForm
from ..models import Batch, Image, Line
from ..services import disk, originals
from ..services.arrivals import Arrival, read_images, read_upload
from ..services.importing import line_patterns
from ..services.intake import add_images, line_named, new_batch, path_problem
from ..services.manifests import Manifest, plan_upload, read_row
from ..services.retention import in_words
from ..services.uploads import finish_upload
from ..vision.decode import MAX_FILE_BYTES, SUFFIXES, UnreadableImage, check_file_size
from ..vision.naming import compile_pattern, group_boards, read_name
from .users import signed_in

_LIMITS = {
    "suffixes": SUFFIXES,
    "fileBytes": MAX_FILE_BYTES,
    "tableBytes": MAX_TABLE_BYTES,
    "files": MAX_ENTRIES,
    "unpackedBytes": MAX_UNPACKED_BYTES,
}


def upload(request: HttpRequest) -> HttpResponse:
    batch = new_batch(timezone.localtime().strftime("Upload %Y-%m-%d %H:%M"), _line(request))
    if request.method != "POST":
        unsorted = Image.objects.filter(board=None, refusal="", replaced=False).values("batch")
        context = {
            "form": UploadForm(instance=batch),
            "line": batch.line,
            "kept": in_words(batch.line.keep_uploaded_days),
            "lines": Line.objects.all(),
            "unfinished": Batch.objects.filter(pk__in=unsorted, is_stream=False).order_by("-id")[:3],
            "limits": _LIMITS,
        }
        return render(request, "batches/upload.html", context)
    disk.check_room()
    try:
        manifest = _manifest(request, NamesForm(request.POST, _paths(request), batch.name_pattern))
    except BadFile as error:
        return JsonResponse({"error": str(error)}, status=400)
    has_scales = manifest and all(entry.scale or entry.text("line") for entry in manifest.entries.values())
    form = UploadForm(request.POST, instance=batch, needs_scale=not has_scales)
    if not form.is_valid():
        return JsonResponse({"errors": form.errors}, status=400)
    batch.created_by = signed_in(request)
    planned = plan_upload(manifest, batch) if manifest else [(form.save(), {})]
    return JsonResponse({"batches": [_plan(batch) | {"rows": rows or None} for batch, rows in planned]})


def add_files(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id, is_stream=False)
    if request.method == "POST":
        return JsonResponse({"batches": [_plan(batch)]})
    return render(request, "batches/upload.html", {"batch": batch, "limits": _LIMITS})


@require_POST
def preview(request: HttpRequest, batch_id: int | None = None) -> HttpResponse:
    """Stores nothing."""
    cameras = get_object_or_404(Batch, pk=batch_id) if batch_id else _line(request)
    context: dict[str, Any] = {"can_change": batch_id is None}
    try:
        names = context["names"] = NamesForm(request.POST, _paths(request), cameras.name_pattern)
        if manifest := _manifest(request, names):
            groups = [group_boards((entry.slot for entry in entries), cameras.layout) for entries in manifest.batches]
            entries = list(manifest.entries.values())
            context |= {
                "manifest": manifest,
                "rows": entries[:3],
                "batch_count": len(groups),
                "unlisted": len(names.paths) - len(entries),
                "unused": [name for name in entries[0].values if name not in COLUMNS],
                "grouping": Grouping([board for boards in groups for board in boards]),
            }
        else:
            context["grouping"] = names.grouping(cameras.layout)
    except BadFile as error:
        context["errors"] = str(error).splitlines()
    return render(request, "batches/_preview.html", context)


@require_POST
def take_files(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id, is_stream=False)
    try:
        arrivals = [_arrival(request, batch, place) for place in range(len(request.POST.getlist("path")) or 1)]
    except BadFile as error:
        return JsonResponse({"error": str(error)}, status=400)
    return JsonResponse({"refusals": [image.refusal for image in add_images(batch, read_images(arrivals))]})


def _arrival(request: HttpRequest, batch: Batch, place: int) -> Arrival:
    """A file that the page cannot send comes as its name and size alone, to be refused like any other."""
    path, size, time, row = (
        "".join(request.POST.getlist(name)[place : place + 1]) for name in ("path", "size", "time", "row")
    )
    file = request.FILES.get(f"file{place or ''}")
    if problem := path_problem(path := path or (file and file.name) or ""):
        raise BadFile(problem)
    try:
        slot, details = read_row(path, row) if row else (read_name("", path, compile_pattern(batch.name_pattern)), {})
    except BadSignature:
        raise BadFile("Its manifest row was altered on the way. Reload the page.") from None

    def read() -> bytes:
        if file:
            return read_upload(file)
        check_file_size(int(size[:15]) if size.isdecimal() else 0)
        raise UnreadableImage("It cannot be unpacked: its ZIP file is damaged or has a password.")

    file_time = None
    with suppress(ValueError, OverflowError, OSError):
        file_time = datetime.fromtimestamp(int(time) / 1000, UTC)
    return Arrival(slot, read, file_time, details)


@require_POST
def finish(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id)
    if problem := finish_upload(batch):
        messages.error(request, problem)
    return JsonResponse({}) if request.headers.get("Accept") == "application/json" else redirect(batch)


def _line(request: HttpRequest) -> Line:
    wanted = request.GET.get("line", "")
    return get_object_or_404(Line, pk=wanted) if wanted.isdecimal() else line_named()


def _paths(request: HttpRequest) -> list[str]:
    paths = request.POST.get("paths", "").splitlines()
    if len(paths) > MAX_ENTRIES:
        raise BadFile(f"One upload takes at most {MAX_ENTRIES:,} images.")
    if problem := next(filter(None, map(path_problem, paths)), None):
        raise BadFile(problem)
    return paths


def _manifest(request: HttpRequest, names: NamesForm) -> Manifest | None:
    if (file := request.FILES.get("manifest")) is None:
        return None
    name = request.POST.get("manifest_path") or file.name or ""
    check_table_size(name, file.size or 0)
    data = file.read()
    by_line = line_patterns() if names.pattern == _line(request).name_pattern else {}
    if not (entries := parse_manifest(name, data, Path(), names.pattern, by_line)):
        raise BadFile(f"{name} lists no images.")
    return Manifest(name.replace("\0", ""), originals.digest(data), match_files(name, entries, names.paths))


def _plan(batch: Batch) -> dict[str, Any]:
    stored = (
        batch.images.filter(refusal="", removed_at=None)
        .exclude(file_time=None)
        .values_list("path", "size_bytes", "file_time")
    )
    return {
        "page": batch.get_absolute_url(),
        "file": reverse("batch-file", args=[batch.pk]),
        "finish": reverse("batch-finish", args=[batch.pk]),
        "stored": [f"{path}|{size}|{round(1000 * time.timestamp())}" for path, size, time in stored if time],
    }
