"""The upload page. Its script creates the batch, sends one file per request, and then finishes the upload."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from ..forms.batches import UploadForm
from ..models import Batch
from ..services.intake import MAX_PATH_LENGTH, add_file, new_batch
from ..services.uploads import finish_upload
from ..vision.decode import MAX_FILE_BYTES, SUFFIXES, check_file_size
from ..vision.naming import compile_pattern, read_name
from .users import signed_in

_LIMITS = {"suffixes": " ".join(SUFFIXES), "max_bytes": MAX_FILE_BYTES}


def upload(request: HttpRequest) -> HttpResponse:
    batch = new_batch(timezone.localtime().strftime("Upload %Y-%m-%d %H:%M"))
    known_scale = batch.scale
    form = UploadForm(request.POST or None, instance=batch)
    if request.method != "POST":
        return render(request, "batches/upload.html", {"form": form, "known_scale": known_scale, **_LIMITS})
    if not form.is_valid():
        return JsonResponse({"errors": form.errors}, status=400)
    batch.created_by = signed_in(request)
    return JsonResponse(_addresses(form.save()))


def add_files(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id)
    return render(request, "batches/upload.html", {"batch": batch, "addresses": _addresses(batch), **_LIMITS})


@require_POST
def take_file(request: HttpRequest, batch_id: int) -> HttpResponse:
    """A file past the size limit comes as its name and size alone, to be refused like any other."""
    batch = get_object_or_404(Batch, pk=batch_id)
    file, size = request.FILES.get("file"), request.POST.get("size", "")
    path = request.POST.get("path") or (file and file.name) or ""
    if not path or len(path) > MAX_PATH_LENGTH or "\0" in path:
        return JsonResponse({"error": f"A file needs a name of at most {MAX_PATH_LENGTH} characters."}, status=400)

    def read() -> bytes:
        check_file_size((file.size or 0) if file else int(size[:15]) if size.isdecimal() else 0)
        return file.read() if file else b""

    image = add_file(batch, read_name("", path, compile_pattern(batch.name_pattern)), read)
    return JsonResponse({"path": image.path, "refusal": image.refusal})


@require_POST
def finish(request: HttpRequest, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id)
    if problem := finish_upload(batch):
        messages.error(request, problem)
    return redirect(batch)


def _addresses(batch: Batch) -> dict[str, str]:
    return {"file": reverse("batch-file", args=[batch.pk]), "finish": reverse("batch-finish", args=[batch.pk])}
