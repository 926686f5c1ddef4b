"""The pages of packages: their list, one package with its reports, and putting boards in them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.dimension_tally import tally_by_dimension
from inspection.analytics.listing import in_that_order
from inspection.analytics.search_period import newest_searched
from inspection.forms.boards import read_selection
from inspection.forms.packages import ListPackageForm, PackageReportForm, RunPackageForm
from inspection.models import Mill, PackageAssignment, Report
from inspection.packages import contents
from inspection.packages.assigning import CannotAssign, assign_package, boards_of_list, stored_spelling, undo_assignment
from inspection.reports.issuing import CannotIssue, issue_package_report
from inspection.views.review.boards import BOARDS_PER_PAGE
from inspection.views.users import signed_in
from inspection.vision.units import counted

_SHOWN_ASSIGNMENTS = 20


def package_list(request: HttpRequest) -> HttpResponse:
    """List the recent packages and assignments, and put a run of boards in a package."""
    form = RunPackageForm(request.POST or None)
    if form.is_valid():
        try:
            return _assigned(request, form.cleaned_data["package"], form.board_ids())
        except CannotAssign as error:
            form.add_error(None, str(error))
    assignments = PackageAssignment.objects.select_related("author")[:_SHOWN_ASSIGNMENTS]
    context = {"form": form, "packages": contents.recent_packages(), "assignments": assignments}
    return render(request, "packages/list.html", context)


def package_page(request: HttpRequest) -> HttpResponse:
    """Show what a package holds, and issue its report."""
    if not (name := request.GET.get("name", "")) or "\0" in name:
        raise Http404
    name = stored_spelling(name)
    query = contents.package_query(name, read_selection(request.GET)[0])
    form = PackageReportForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            report = issue_package_report(query, form.cleaned_data["note"], signed_in(request))
            messages.success(request, format_html('Issued: <a href="{}">{}</a>', report.get_absolute_url(), report))
            return redirect(request.get_full_path())
        except CannotIssue as error:
            messages.error(request, str(error))
    ids = contents.stacked(query).values_list("pk", flat=True)
    page = Paginator(ids, BOARDS_PER_PAGE).get_page(request.GET.get("page"))
    page.object_list = in_that_order(list(page))  # type: ignore[assignment]
    reports = Report.objects.filter(Q(subject=name) | Q(subject__startswith=f"{name}, "), kind=Report.Kind.PACKAGE)
    reports = reports.defer("pdf").select_related("author")
    dimensions = tally_by_dimension(query)
    context = {
        "name": name,
        "chosen": query.chosen,
        "totals": query.totals,
        "dimensions": dimensions,
        "pieces_money": sum(dimension.total.value_money for dimension in dimensions),
        "stints": contents.stints(name),
        "page": page,
        "board_query": f"?{query.chosen.query}",
        "show_position": True,
        "form": form,
        "reports": reports,
        "assignments": PackageAssignment.objects.filter(package=name).select_related("author")[:_SHOWN_ASSIGNMENTS],
        "currency": Mill.current().currency,
    }
    return render(request, "packages/package.html", context)


@require_POST
def assign(request: HttpRequest) -> HttpResponse:
    """Put boards of the list that the address describes in a package, or take them out of theirs."""
    form, (chosen, problems) = ListPackageForm(request.POST), read_selection(request.GET)
    problems += [str(error) for errors in form.errors.values() for error in errors]
    if not problems:
        values = form.cleaned_data
        try:
            ids = values["board"]
            if values["step"] == "all":
                ids = boards_of_list(newest_searched(BoardQuery(chosen)), values["newest"])
                if len(ids) != values["found"]:
                    raise CannotAssign("The list has changed since you opened it. Look at it again.")
            return _assigned(request, values["package"], ids)
        except CannotAssign as error:
            problems.append(str(error))
    messages.error(request, f"No board was moved. {' '.join(problems)}")
    return redirect(f"{reverse('boards')}?{request.GET.urlencode()}")


def _assigned(request: HttpRequest, package: str, board_ids: list[int]) -> HttpResponse:
    """Assign the package, and go to the page on which that can be undone."""
    assignment = assign_package(package, board_ids, signed_in(request))
    boards = counted(assignment.board_count, "board")
    if not assignment.package:
        messages.success(request, f"Took {boards} out of their packages.")
        return redirect("packages")
    messages.success(request, f"Put {boards} in package {assignment.package}.")
    if moved := assignment.moves.exclude(earlier_package="").count():
        messages.warning(request, f"That took {counted(moved, 'board')} out of other packages. “Undo” puts them back.")
    return redirect(contents.package_url(assignment.package))


@require_POST
def undo(request: HttpRequest, assignment_id: int) -> HttpResponse:
    """Put the boards of an assignment back where they were."""
    assignment = get_object_or_404(PackageAssignment, pk=assignment_id)
    if assignment.undone_at:
        messages.info(request, "That has been undone already.")
    else:
        count = undo_assignment(assignment)
        left = assignment.board_count - count
        rest = f" Left alone, since they were moved or erased after that: {left:,}." if left else ""
        messages.success(request, f"Undone for {counted(count, 'board')}.{rest}")
    return redirect("packages")
