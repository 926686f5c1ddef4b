"""Show the gallery and the defect book."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from inspection.forms.review import DefectBookFormSet, GalleryForm
from inspection.grading.verdict import SURE_SCORE
from inspection.mill.classes import defect_classes
from inspection.models import Board, DefectClass, Example, LabelRevision
from inspection.review import gallery
from inspection.review.corrections import undo_revision
from inspection.review.defect_book import Pinning
from inspection.views.questions import ask_first
from inspection.views.results.rules import edit_rows
from inspection.views.users import signed_in

_DONE = {"confirm": "Confirmed", "reclassify": "Reclassified", "reject": "Dismissed"}
_LAST_CHANGE = "gallery revisions"  # in the session, until the page that offers to undo them is shown


def gallery_page(request: HttpRequest) -> HttpResponse:
    """Show findings or labels from many boards as tiles, and act on those that are selected."""
    if request.method == "POST":
        _act(request)
        return redirect(request.get_full_path())
    form = GalleryForm(request.GET)
    form.is_valid()  # values that make no sense are left out
    values, classes = form.cleaned_data, defect_classes()
    view, defect = values.get("view") or "open", values["defect"].name if values.get("defect") else ""
    conditions = {"batch__line": values.get("line"), "batch": values.get("batch"), "pk__lt": values.get("before")}
    boards = Board.objects.filter(**{name: value for name, value in conditions.items() if value})
    page = before = None
    if view == "disputed":
        page = Paginator(gallery.disputed_tiles(boards, defect), gallery.PAGE_SIZE).get_page(request.GET.get("page"))
        tiles = list(page)
    elif view == "unsure":
        tiles, before = gallery.tiles_of_class(boards, defect, "open", SURE_SCORE)
    else:
        tiles, before = gallery.tiles_of_class(
            boards if view == "open" else boards.filter(revisions__isnull=False).distinct(), defect, view, 1
        )
    rows = [(tile, classes(tile.item.shape.defect), tile.rival and classes(tile.rival.defect)) for tile in tiles]
    rows = rows if page else sorted(rows, key=lambda row: row[1].title)
    context = {"form": form, "rows": rows, "page": page, "before": before, "classes": DefectClass.objects.all()}
    return render(request, "review/gallery.html", context | {"undoable": request.session.pop(_LAST_CHANGE, [])})


def _act(request: HttpRequest) -> None:
    action, defect = request.POST.get("action", ""), request.POST.get("defect", "")
    words = [text.split() for text in request.POST.getlist("item")]
    choices = [gallery.SelectedTile(int(one[0]), *one[1:3]) for one in words if len(one) > 1 and one[0].isdecimal()]
    if "undo" in request.POST:
        _undo(request)
    elif action == "reclassify" and not DefectClass.objects.filter(name=defect).exists():
        messages.error(request, "Choose the class that they should have.")
    elif choices and action == "pin":
        counts = gallery.pin_items(choices)
        text = " ".join(f"{counts[result]} {result.value}." for result in Pinning if counts[result])
        level = messages.SUCCESS if counts[Pinning.DONE] == len(choices) else messages.WARNING
        messages.add_message(request, level, text + _left_alone(len(choices) - counts.total()))
    elif choices and action in _DONE:
        changes = gallery.change_items(choices, action, defect, signed_in(request))
        text = f"{_DONE[action]}: {changes.items}.{_left_alone(len(choices) - changes.items)}"
        if changes.judged_anew:
            text += f" New verdicts: {', '.join(f'{board} ({board.verdict})' for board in changes.judged_anew)}."
        messages.success(request, text)
        request.session[_LAST_CHANGE] = changes.revision_ids


def _left_alone(count: int) -> str:
    return f" Left alone, since they were changed after you opened the page: {count}." if count else ""


def _undo(request: HttpRequest) -> None:
    ids = [int(word) for word in request.POST["undo"].split() if word.isdecimal()]
    revisions = LabelRevision.objects.filter(pk__in=ids, board__deleted_at=None).select_related("board")
    undone = sum(undo_revision(revision, signed_in(request)) for revision in revisions)
    messages.success(request, f"Undone on {undone} board{pluralize(undone)}.{_left_alone(len(ids) - undone)}")


def book_page(request: HttpRequest) -> HttpResponse:
    """Show the defect book, and save its descriptions."""
    return edit_rows(request, DefectBookFormSet(request.POST or None), "review/book.html")


@require_POST
def unpin(request: HttpRequest, example_id: int) -> HttpResponse:
    """Remove an example from the defect book.

    The button is in the form of descriptions, so what has been typed there is saved too.
    """
    formset = DefectBookFormSet(request.POST)
    has_descriptions = formset.management_form.is_valid()
    if has_descriptions and not formset.is_valid():
        return render(request, "review/book.html", {"formset": formset})
    is_typed = has_descriptions and formset.has_changed()
    if example := Example.objects.filter(pk=example_id).first():
        loss = "Its picture is removed from the book. It can be pinned again only while its board is in the gallery."
        saving = " The descriptions that you have typed are saved." if is_typed else ""
        ask_first(request, f"Unpin this example of {example.defect.title.lower()}?", loss + saving, "Unpin")
        example.delete()
    if is_typed:
        formset.save()
    messages.success(request, "Unpinned, and saved the descriptions." if is_typed else "Unpinned.")
    return redirect("book")
