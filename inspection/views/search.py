"""The page behind the search box."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inspection.analytics.search import MOST_SHOWN, search
from inspection.analytics.selection import EVERY_BOARD, Selection
from inspection.formats.values.names import tidy_name
from inspection.packages.contents import package_url

_LONGEST_TEXT = 200


def search_page(request: HttpRequest) -> HttpResponse:
    """List the boards, packages and batches that a text names. If there is only one, go straight to it."""
    if not (text := tidy_name(request.GET.get("q", "").replace("\0", ""))[:_LONGEST_TEXT]):
        return render(request, "search.html")
    matches = search(text)
    packages = [(package_url(name), name, count) for name, count in matches.packages]
    if len(matches) == 1:
        return redirect(packages[0][0] if packages else (matches.boards or matches.batches)[0])
    context = {"searched": text, "matches": matches, "packages": packages, "most_shown": MOST_SHOWN}
    return render(request, "search.html", context | {"every_board": Selection(name=text, search=EVERY_BOARD).url()})
