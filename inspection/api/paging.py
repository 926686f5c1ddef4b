from rest_framework import exceptions
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request


class Pages(CursorPagination):
    """Oldest first, so that a program can follow a list as it grows."""

    ordering = "id"
    page_size, max_page_size, page_size_query_param = 50, 200, "limit"

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        if (
            cursor
            and cursor.position is not None
            and not (str(cursor.position).isdecimal() and len(str(cursor.position)) < 19)
        ):
            raise exceptions.NotFound(self.invalid_cursor_message)
        return cursor
