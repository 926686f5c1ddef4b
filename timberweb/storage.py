"""File storage in which a name holds either a whole file or nothing, even after a power cut."""

import os
import uuid
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class WholeFileStorage(FileSystemStorage):
    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name  # files are named by their content

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        if path.exists():  # with the same content, and perhaps open, which on Windows forbids replacing it
            return name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                file.writelines(content.chunks())
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except PermissionError:
            if not path.exists():
                raise
        finally:
            partial.unlink(missing_ok=True)
        return name
