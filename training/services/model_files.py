"""A model folder as one ZIP file, to move it between installations."""

import io
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from inspection.models import TrainedModel
from inspection.services.model_store import add_model, local_folder
from inspection.vision.card import FILES, UnusableModel
from inspection.vision.runtime import DamageModel

MAX_MODEL_BYTES = 100_000_000


def as_zip(model: TrainedModel) -> bytes:
    folder, buffer = local_folder(model), io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in FILES:
            archive.write(folder / name, name)
    return buffer.getvalue()


def from_zip(file: IO[bytes], name: str) -> TrainedModel:
    """Stores the model only if it loads and runs. Only a model's own three files are ever unpacked."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        try:
            with zipfile.ZipFile(file) as archive:
                for wanted in FILES:
                    (folder / wanted).write_bytes(archive.read(_entry(archive, wanted, name)))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            raise UnusableModel(f"{name} is not a ZIP file, or it is damaged.") from None
        try:
            DamageModel(folder, "cpu")
        except UnusableModel as error:
            raise UnusableModel(str(error).replace(temporary, name)) from None
        return add_model(folder)


def _entry(archive: zipfile.ZipFile, wanted: str, name: str) -> zipfile.ZipInfo:
    entries = [entry for entry in archive.infolist() if PurePosixPath(entry.filename).name == wanted]
    if len(entries) != 1:
        raise UnusableModel(f"{name} is not a Timberweb model: it must hold one each of {', '.join(FILES)}.")
    if entries[0].file_size > MAX_MODEL_BYTES:
        raise UnusableModel(f"{name}: {wanted} is larger than the limit of {MAX_MODEL_BYTES // 1_000_000} MB.")
    return entries[0]
