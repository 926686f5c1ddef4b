"""The API's addresses, its schema and the page that shows it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from inspection.api import figures, views
from inspection.api.packages import PackageAssignments
from training.api import Models, Runs

from .middleware import POLICY

router = SimpleRouter(trailing_slash=False)
router.register("boards", views.Boards, "board")
router.register("findings", views.Findings, "finding")
router.register("batches", views.Batches, "batch")
router.register("figures", figures.Figures, "figure")
router.register("tally", figures.Tally, "tally")
router.register("package-assignments", PackageAssignments, "package-assignment")
router.register("lines", views.Lines, "line")
router.register("models", Models, "model")
router.register("runs", Runs, "run")


def docs(request: HttpRequest) -> HttpResponse:
    """Show the page on which the API is read about and tried out."""
    response = render(request, "api.html")
    response.headers["Content-Security-Policy"] = f"{POLICY}; img-src 'self' data:"  # its icons are in its style sheet
    return response


urlpatterns = [
    path("v1/", include(router.urls)),
    path("schema", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs", docs, name="api-docs"),
]
