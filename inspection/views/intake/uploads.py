"""The upload page. Its script shows a preview, makes the batches, sends a few files at a time, and then finishes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from inspection.formats import BadFile
from inspection.formats.archive import MAX_ENTRIES, MAX_UNPACKED_BYTES
from inspection.formats.manifest import COLUMNS
from inspection.formats.sample_manifest import write_sample_manifest
from inspection.formats.table import MAX_TABLE_BYTES
from inspection.formats.values.names import name_key
from inspection.forms.batches import UploadForm
from inspection.forms.names import Grouping
from inspection.forms.uploads import ChosenFiles, read_choice
from inspection.intake.arrivals import Arrival, read_images, read_upload
from inspection.intake.changes.batch_cameras import known_board, lacks_measurement
from inspection.intake.filing import BatchFiling
from inspection.intake.manifests import Manifest, rows_of_files
from inspection.intake.new_boards import add_images, line_named, path_problem
from inspection.intake.uploads import (
    AlreadyFinished,
    batches_of_upload,
    earlier_upload,
    file_key,
    finish_upload,
    new_upload,
    plan_upload,
    stored_files,
    unfinished_batches,
)
from inspection.models import Batch, Board, Line, ManifestRow
from inspection.storage import disk
from inspection.storage.retention import in_words
from inspection.views.users import signed_in
from inspection.vision.image_files.file_kinds import MAX_FILE_BYTES, SUFFIXES, UnreadableImage, check_file_size
from inspection.vision.image_files.naming import compile_pattern, group_boards, read_name
from inspection.vision.imaging.calibrate import CannotCalibrate

_SHOWN_ROWS = 3
_SHOWN_UNFINISHED, _SEARCHED_UNFINISHED = 3, 100  # uploads, and the batches among which they are looked for
_LIMITS = {
    "suffixes": SUFFIXES,
    "fileBytes": MAX_FILE_BYTES,
    "tableBytes": MAX_TABLE_BYTES,
    "files": MAX_ENTRIES,
    "unpackedBytes": MAX_UNPACKED_BYTES,
}


def upload(request: HttpRequest) -> HttpResponse:
    """Show the page, or plan the upload that it describes and tell it where to send each file."""
    batch = new_upload(_chosen_line(request))
    scales = [batch.scale] if batch.scale else []
    if request.method != "POST":
        newest = unfinished_batches().order_by("-id")[:_SEARCHED_UNFINISHED]
        context = {
            "form": UploadForm(instance=batch, scales=scales, needs_scale=True),
            "line": batch.line,
            "kept": in_words(batch.line.keep_uploaded_days),
            "lines": Line.objects.all(),
            "unfinished": list({one.upload_key or one.pk: one for one in newest}.values())[:_SHOWN_UNFINISHED],
            "limits": _LIMITS,
        }
        return render(request, "batches/upload.html", context)
    disk.check_room()
    try:
        choice = read_choice(request, batch.name_pattern)
    except BadFile as error:
        return JsonResponse({"error": str(error)}, status=400)
    if "anew" not in request.POST and (earlier := _earlier_batches(request, choice, batch.line)):
        return _plan(earlier, choice.names.paths)
    form = UploadForm(request.POST, instance=batch, scales=scales, needs_scale=_needs_scale(choice, batch.line))
    if form.is_valid() and lacks_measurement(batch) and choice.names.paths:
        try:
            known_board(batch.known_board, choice.boards(batch.layout))
        except CannotCalibrate:
            form.add_error("known_board", "None of the chosen boards has that name.")
    if form.errors:
        return JsonResponse({"errors": form.errors}, status=400)
    batch.created_by = signed_in(request)
    try:
        return _plan(plan_upload(batch, choice.manifest, choice.keys), choice.names.paths)
    except AlreadyFinished:
        text = "It had arrived whole before the connection failed. Correct it under Batches, or reload for a new one"
        return JsonResponse({"error": text}, status=409)


def add_files(request: HttpRequest, batch_id: int) -> HttpResponse:
    """Go on with an upload, or add images to a batch. Files that its manifest lists go where that says."""
    batch = get_object_or_404(Batch, pk=batch_id, is_stream=False)
    if request.method != "POST":
        return render(request, "batches/upload.html", {"batch": batch, "limits": _LIMITS})
    try:
        paths = read_choice(request, batch.name_pattern).names.paths
        return _plan(batches_of_upload(batch) if _listed_files(batch, paths) else [batch], paths)
    except BadFile as error:
        return JsonResponse({"error": str(error)}, status=400)


@require_POST
def preview(request: HttpRequest, batch_id: int | None = None) -> HttpResponse:
    """Show the boards that the chosen files would make. It stores nothing."""
    batch = get_object_or_404(Batch, pk=batch_id) if batch_id else new_upload(_chosen_line(request))
    context: dict[str, Any] = {
        "can_change": batch_id is None,
        "pattern": request.POST.get("name_pattern") or batch.name_pattern,
    }
    try:
        choice = read_choice(request, batch.name_pattern)
        context |= {"names": choice.names, "pattern": choice.names.pattern}
        if batch_id and (rows := _listed_files(batch, choice.names.paths)):
            context |= _rows_preview(rows, choice, batch)
        else:
            context["grouping"] = Grouping(choice.boards(batch.layout))
        if batch_id:
            context |= _mends_preview(batch, context["grouping"])
        if choice.manifest:
            context |= _manifest_preview(choice.manifest, choice) | {
                "earlier": _earlier_batches(request, choice, batch.line)
            }
    except BadFile as error:
        context["errors"] = str(error).splitlines()
    return render(request, "batches/_preview.html", context)


def _manifest_preview(manifest: Manifest, choice: ChosenFiles) -> dict[str, Any]:
    entries = list(manifest.entries.values())
    return {
        "manifest": manifest,
        "rows": entries[:_SHOWN_ROWS],
        "batch_count": len(manifest.batches),
        "missing": [entry for path, entry in manifest.entries.items() if path in manifest.missing],
        "unlisted": len(set(choice.names.paths).difference(manifest.entries)),
        "unused": [name for name in entries[0].values if name not in COLUMNS],
        "has_scales": all(entry.scale for entry in entries),
    }


def _mends_preview(batch: Batch, grouping: Grouping) -> dict[str, Any]:
    """Say what the files would do to the boards that are there. Only the others are shown as new boards."""
    filing = BatchFiling(batch)
    slots = [slot for board in grouping.boards for slot in board.slots if slot.key]
    mends = list(filing.mends(slots))
    mending = {mend.path for mend in mends}
    namesakes = {slot.key for slot in slots if slot.key not in mending and filing.has_board(slot)}
    known = mending | namesakes
    new = [board for board in grouping.boards if not any(slot.key in known for slot in board.slots)]
    return {
        "mends": mends,
        "mended_boards": len({mend.board for mend in mends}),
        "namesakes": len(namesakes),
        "grouping": Grouping(new),
        "only_mends": not new,
    }


def _rows_preview(rows: Mapping[str, ManifestRow], choice: ChosenFiles, batch: Batch) -> dict[str, Any]:
    by_batch = defaultdict(list)
    for path, row in rows.items():
        by_batch[row.batch_id].append(replace(row.slot, key=path))
    return {
        "grouping": Grouping([board for slots in by_batch.values() for board in group_boards(slots)]),
        "batch_count": len(by_batch),
        "unlisted": len(set(choice.names.paths).difference(rows)),
        "listed_by": batch.source,
    }


def _listed_files(batch: Batch, paths: Sequence[str]) -> dict[str, ManifestRow]:
    """Return the manifest's rows for these paths.

    Until its upload is finished, a batch from a manifest takes no other files.
    """
    batches = batches_of_upload(batch)
    rows = rows_of_files(batches, paths)
    if not rows and batch.manifest_rows.exists() and not Board.objects.filter(batch__in=batches).exists():
        raise BadFile(f"{batch.source} lists none of these files. Choose the same files as before.")
    return rows


def _earlier_batches(request: HttpRequest, choice: ChosenFiles, line: Line) -> list[Batch]:
    """Return the batches of an earlier upload of the same manifest, with which this one can go on."""
    own_key = request.POST.get("upload_key", "").replace("\0", "")
    return earlier_upload(choice.manifest, line, choice.keys, own_key) if choice.manifest else []


def _needs_scale(choice: ChosenFiles, line: Line) -> bool:
    """Return whether the form must give a scale. A row needs none if it has its own, or names another line."""
    if choice.manifest is None:
        return True
    entries = choice.manifest.entries.values()
    return any(not entry.scale and name_key(entry.text("line")) in ("", name_key(line.name)) for entry in entries)


@require_POST
def take_files(request: HttpRequest, batch_id: int) -> HttpResponse:
    """Store a few files of an upload, and answer with the reason for each that is refused."""
    batch = get_object_or_404(Batch, pk=batch_id, is_stream=False)
    try:
        arrivals = [_arrival(request, batch, place) for place in range(len(request.POST.getlist("path")) or 1)]
    except BadFile as error:
        return JsonResponse({"error": str(error)}, status=400)
    return JsonResponse({"refusals": [image.refusal for image in add_images(batch, read_images(arrivals))]})


def _arrival(request: HttpRequest, batch: Batch, place: int) -> Arrival:
    """Return the request's file at this place.

    A file that the page cannot send comes as its name and size alone, to be refused like any other.
    """
    path, size, time, row = (
        "".join(request.POST.getlist(name)[place : place + 1]) for name in ("path", "size", "time", "row")
    )
    file = request.FILES.get(f"file{place or ''}")
    path = path or (file and file.name) or ""
    if problem := path_problem(path):
        raise BadFile(problem)
    slot, details = read_name("", path, compile_pattern(batch.name_pattern)), {}
    if row:
        if not row.isdecimal() or (listed := batch.manifest_rows.filter(pk=row[:18]).first()) is None:
            raise BadFile("Its upload was changed in another tab. Reload the page.")
        slot, details = listed.slot, listed.details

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
    """Finish the whole upload that the batch belongs to."""
    batch = get_object_or_404(Batch, pk=batch_id)
    if problem := finish_upload(batch):
        messages.error(request, problem)
    return JsonResponse({}) if request.headers.get("Accept") == "application/json" else redirect(batch)


def _chosen_line(request: HttpRequest) -> Line:
    """Return the line that the address names, or else the default one."""
    wanted = request.GET.get("line", "")
    return get_object_or_404(Line, pk=wanted) if wanted.isdecimal() else line_named()


def _plan(batches: Sequence[Batch], paths: Sequence[str]) -> JsonResponse:
    """Tell the page's script where to send the files.

    With a manifest, each batch has the id of the row of each of its files, and takes no others.
    """
    rows: dict[int, dict[str, int]] = {batch.pk: {} for batch in batches}
    listed = rows_of_files(batches, paths)
    for path, row in listed.items():
        rows[row.batch_id][path] = row.pk
    planned = [
        {"file": reverse("batch-file", args=[batch.pk]), "rows": rows[batch.pk] if listed else None}
        for batch in batches
    ]
    plan = {
        "batches": planned,
        "stored": [file_key(image) for image in stored_files(batches)],
        "finish": reverse("batch-finish", args=[batches[0].pk]),
        "page": reverse("batches") if len(batches) > 1 else batches[0].get_absolute_url(),
    }
    return JsonResponse(plan)


def sample_manifest(request: HttpRequest) -> FileResponse:
    """Download a manifest to fill in."""
    file = BytesIO()
    write_sample_manifest(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename="manifest.csv")
