"""The addresses of the pages of models, runs, comparisons and patches."""

from django.urls import path

from .views import comparisons, demo, models, patches, publications, runs

urlpatterns = [
    path("models", models.model_list, name="models"),
    path("models/upload", models.upload, name="model-upload"),
    path("models/<int:model_id>", models.model_page, name="model"),
    path("models/<int:model_id>/promote", models.put_to_work, name="model-promote"),
    path("models/<int:model_id>/remove", models.remove, name="model-remove"),
    path("models/<int:model_id>/download", models.download, name="model-download"),
    path("models/species/stop", models.stop_species, name="species-stop"),
    path("models/train", runs.new_run, name="train"),
    path("models/runs/<int:run_id>", runs.run_page, name="run"),
    path("models/runs/<int:run_id>/cancel", runs.cancel, name="run-cancel"),
    path("models/runs/<int:run_id>/resume", runs.resume, name="run-resume"),
    path("models/comparison", comparisons.latest, name="comparison"),
    path("models/comparison/start", comparisons.start, name="compare"),
    path("models/comparison/<int:comparison_id>/progress", comparisons.progress, name="comparison-progress"),
    path("models/comparison/<int:comparison_id>/<int:model_id>", comparisons.examples, name="examples"),
    path("models/comparison/labels/<int:board_id>.jpg", comparisons.labels_picture, name="labels-picture"),
    path("models/comparison/trials/<int:trial_id>.jpg", comparisons.trial_picture, name="trial-picture"),
    path("models/published", publications.publication_page, name="publications"),
    path("boards/<int:board_id>/patches", patches.patches_page, name="patches"),
    path("patches/<int:patch_id>.jpg", patches.patch_picture, name="patch-picture"),
    path("demo/remove", demo.remove, name="demo-remove"),
]
