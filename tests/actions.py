"""What a manager and a worker do, in this process."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from inspection.jobs.tasks import run_in_turn
from inspection.models import Batch, Job

PIXEL_SIZE = {"scale_from": "pixels", "mm_per_px_along": "0.686", "mm_per_px_across": "0.2745"}


def create_batch(client, **fields):
    response = client.post("/upload", {"name": "Monday", "name_pattern": "{board}_{face}_{n}"} | PIXEL_SIZE | fields)
    assert response.status_code == 200, response.content
    return Batch.objects.latest("id")


def send(client, batch, files):
    return [
        client.post(f"/batches/{batch.pk}/file", {"path": path, "file": SimpleUploadedFile("image", data)})
        for path, data in files.items()
    ]


def upload(client, files, batch=None, **fields):
    batch = batch or create_batch(client, **fields)
    send(client, batch, files)
    assert client.post(f"/batches/{batch.pk}/finish").status_code == 302
    return batch


def work():
    """Runs every waiting job, without the pauses between attempts."""
    while job := Job.objects.filter(state="waiting").order_by("id").first():
        Job.objects.filter(pk=job.pk).update(not_before=timezone.now())
        run_in_turn(job.pk)
