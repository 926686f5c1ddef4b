"""Import and export labels. The browser sends the files again with the confirmation, so nothing waits on the server."""

import tempfile
import zipfile
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from inspection.formats import BadFile
from inspection.formats.labels.label_files import LABEL_SUFFIXES, MAX_LABEL_BYTES, label_files_in_zip, parse_labels
from inspection.formats.labels.label_set import LabelSet
from inspection.intake.label_imports import match_classes, match_stored, store_labels, with_known_classes
from inspection.labels.label_exports import export_labels
from inspection.models import Batch, DefectClass
from inspection.views.users import signed_in
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.units import counted

_LISTED_BATCHES = 200


def labels_page(request: HttpRequest) -> HttpResponse:
    """Show the page, preview the label files that it sends, or import them."""
    if request.method != "POST":
        limits = {"suffixes": LABEL_SUFFIXES, "bytes": MAX_LABEL_BYTES}
        return render(
            request,
            "review/labels.html",
            {"batches": Batch.objects.order_by("-id")[:_LISTED_BATCHES], "limits": limits},
        )
    context: dict[str, Any] = {"classes": DefectClass.objects.all()}
    wanted = request.POST.get("batch", "")
    batch = Batch.objects.filter(pk=wanted).first() if wanted.isdecimal() else None
    try:
        labels = _sent_labels(request)
        if "import" not in request.POST:
            context |= {"labels": labels, "matches": match_classes(labels), "images": len(match_stored(labels, batch))}
        else:
            allowed = {"", *labels.classes, *(row.name for row in context["classes"])}
            posted = {name: request.POST.get(f"class-{name}") for name in labels.classes}
            chosen = {name: ours for name, ours in posted.items() if ours is not None and ours in allowed}
            labels = with_known_classes(labels, chosen)
            matched = match_stored(labels, batch)
            store_labels(labels, matched, signed_in(request))
            count = sum(shape.kind != "absent" for image in matched.values() for shape in image.shapes)
            messages.success(request, f"Imported {counted(count, 'label')} on {counted(len(matched), 'image')}.")
            return JsonResponse({})
    except BadFile as error:
        context["error"] = str(error)
    return render(request, "review/_label_preview.html", context)


def _sent_labels(request: HttpRequest) -> LabelSet:
    """Read the labels in the request.

    The page packs the chosen files into one ZIP file, since there may be thousands.
    """
    if (file := request.FILES.get("labels")) is None:
        raise BadFile("Choose the label files first.")
    name = request.POST.get("name") or file.name or ""
    return parse_labels(name, label_files_in_zip(name, file))


def export(request: HttpRequest, format_name: str) -> HttpResponseBase:
    """Download all labels with their images as a ZIP file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in export_labels(format_name, "polygons" in request.GET):
                archive.writestr(name, data)
    except (BadFile, UnreadableImage) as error:
        messages.error(request, str(error))
        return redirect("labels")
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"timberweb-labels-{format_name}.zip")
