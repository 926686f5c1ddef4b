"""The page that sets the tables of the two publications beside ours."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from training.publications.experiments import read_results
from training.publications.published import PUBLICATIONS
from training.publications.tables import side_by_side

from .tasks import chosen_task


def publication_page(request: HttpRequest) -> HttpResponse:
    task = chosen_task(request)
    publication = PUBLICATIONS[task]
    context = {"task": task, "publication": publication, "tables": side_by_side(publication, read_results())}
    return render(request, "training/publications.html", context)
