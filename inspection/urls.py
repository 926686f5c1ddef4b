"""The addresses of the pages. `timberweb.operations.access` says who may use each."""

from django.contrib.auth.views import LogoutView
from django.urls import path, register_converter
from django.urls.converters import IntConverter, StringConverter

from inspection.formats.labels.export import FORMATS
from inspection.views.intake import (
    batches,
    calibration,
    camera_sources,
    face_directions,
    line_details,
    line_setup,
    lines,
    removal,
    uploads,
)
from inspection.views.line import decisions, screen
from inspection.views.results import alerts, dashboard, reports, rollers, rules, tally, targets
from inspection.views.review import boards, corrections, gallery, label_files, pictures, queue
from inspection.views.rules import editing, strengths, use

from .views import accounts, jobs, packages, search, tokens


class Signed(IntConverter):
    """Matches a whole number that may be negative."""

    regex = "-?[0-9]{1,6}"


class LabelFormat(StringConverter):
    """Matches the name of a label format."""

    regex = "|".join(FORMATS)


register_converter(Signed, "signed")
register_converter(LabelFormat, "format")

urlpatterns = [
    path("", dashboard.dashboard, name="home"),
    path("sign-in", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("first-account/<str:token>/", accounts.first_account, name="first-account"),
    path("search", search.search_page, name="search"),
    path("upload", uploads.upload, name="upload"),
    path("upload/preview", uploads.preview, name="upload-preview"),
    path("upload/manifest.csv", uploads.sample_manifest, name="sample-manifest"),
    path("packages", packages.package_list, name="packages"),
    path("packages/show", packages.package_page, name="package"),
    path("packages/assign", packages.assign, name="package-assign"),
    path("packages/assignments/<int:assignment_id>/undo", packages.undo, name="package-undo"),
    path("batches", batches.batch_list, name="batches"),
    path("batches/<int:batch_id>", batches.batch_page, name="batch"),
    path("batches/<int:batch_id>/again", batches.batch_cameras, name="batch-again"),
    path("batches/<int:batch_id>/calibrate", calibration.batch_calibrate, name="batch-calibrate"),
    path("batches/<int:batch_id>/direction", face_directions.direction_page, name="batch-direction"),
    path("batches/<int:batch_id>/species", batches.batch_species, name="batch-species"),
    path("batches/<int:batch_id>/details", batches.batch_details, name="batch-details"),
    path("batches/<int:batch_id>/delete", batches.batch_delete, name="batch-delete"),
    path("batches/<int:batch_id>/restore", batches.batch_restore, name="batch-restore"),
    path("batches/<int:batch_id>/preview", uploads.preview, name="batch-preview"),
    path("batches/<int:batch_id>/add", uploads.add_files, name="batch-add"),
    path("batches/<int:batch_id>/file", uploads.take_files, name="batch-file"),
    path("batches/<int:batch_id>/finish", uploads.finish, name="batch-finish"),
    path("boards", boards.board_list, name="boards"),
    path("boards.csv", boards.board_table, {"suffix": "csv"}, name="boards-csv"),
    path("boards.xlsx", boards.board_table, {"suffix": "xlsx"}, name="boards-excel"),
    path("boards/<int:board_id>", boards.board_page, name="board"),
    path("boards/<int:board_id>/files", removal.board_files, name="board-files"),
    path("images/<int:image_id>/remove", removal.image_remove, name="image-remove"),
    path("boards/<int:board_id>/labels", corrections.save, name="board-labels"),
    path("boards/<int:board_id>/history", corrections.history, name="board-history"),
    path("boards/<int:board_id>/clear", corrections.clear, name="board-clear"),
    path("boards/<int:board_id>/override", corrections.override, name="board-override"),
    path("revisions/<int:revision_id>/restore", corrections.restore, name="revision-restore"),
    path("review", queue.review_page, name="review"),
    path("review/group", queue.group_page, name="review-group"),
    path("review/set-aside", queue.set_aside, name="review-set-aside"),
    path("review/audit/<int:line_id>", queue.start_audit, name="audit"),
    path("review/gallery", gallery.gallery_page, name="gallery"),
    path("review/book", gallery.book_page, name="book"),
    path("review/book/<int:example_id>/unpin", gallery.unpin, name="example-unpin"),
    path("review/labels", label_files.labels_page, name="labels"),
    path("review/labels/<format:format_name>.zip", label_files.export, name="labels-export"),
    path("examples/<int:example_id>.jpg", pictures.example, name="example"),
    path("crops/<int:inspection_id>/<int:face>/<signed:x>/<signed:y>/<int:side>.jpg", pictures.crop, name="crop"),
    path("tiles/<int:inspection_id>/<int:face>/<int:level>/<int:column>.jpg", pictures.tile, name="tile"),
    path("faces/<int:inspection_id>/<int:face>.jpg", face_directions.face_picture, name="face-picture"),
    path("previews/<int:verdict_id>.jpg", pictures.preview, name="preview"),
    path("rules", editing.rule_set_list, name="rules"),
    path("rules/new", editing.rule_set_page, name="rule-set-new"),
    path("rules/<int:rule_set_id>", editing.rule_set_page, name="rule-set"),
    path("rules/upload", use.upload, name="rule-set-upload"),
    path("rules/<int:rule_set_id>/download", use.download, name="rule-set-download"),
    path("rules/<int:rule_set_id>/apply", use.apply, name="rule-set-apply"),
    path("rules/strength/<int:tenths>.jpg", strengths.strength_picture, name="strength"),
    path("rollers", rollers.rollers_page, name="rollers"),
    path("rollers/new", rollers.edit_roller, name="roller-new"),
    path("rollers/unnamed", rollers.source_page, name="source"),
    path("rollers/<int:roller_id>", rollers.roller_page, name="roller"),
    path("rollers/<int:roller_id>/edit", rollers.edit_roller, name="roller-edit"),
    path("rollers/log/<int:entry_id>/delete", rollers.delete_entry, name="maintenance-delete"),
    path("rollers/marks/<int:board_id>/<int:index>", rollers.evidence, name="evidence"),
    path("rollers/marks/<int:board_id>/<int:index>/<kind>.jpg", rollers.picture, name="evidence-picture"),
    path("alerts", alerts.alerts_page, name="alerts"),
    path("alerts/<int:alert_id>", alerts.alert_page, name="alert"),
    path("alerts/delivery", alerts.delivery_page, name="delivery"),
    path("alerts/delivery/<int:destination_id>", alerts.change_destination, name="destination"),
    path("targets", targets.targets_page, name="targets"),
    path("tally", tally.tally_page, name="tally"),
    path("tally.csv", tally.figure_file, {"name": "tally", "suffix": "csv"}, name="tally-csv"),
    path("tally.xlsx", tally.figure_file, {"name": "tally", "suffix": "xlsx"}, name="tally-excel"),
    path("outturn.csv", tally.figure_file, {"name": "outturn", "suffix": "csv"}, name="outturn-csv"),
    path("outturn.xlsx", tally.figure_file, {"name": "outturn", "suffix": "xlsx"}, name="outturn-excel"),
    path("reports", reports.reports_page, name="reports"),
    path("reports/<int:report_id>.pdf", reports.report_file, name="report"),
    path("reports/<int:report_id>/withdraw", reports.withdraw, name="report-withdraw"),
    path("rules/classes", rules.classes_page, name="classes"),
    path("rules/species", rules.species_page, name="species"),
    path("lines", lines.line_list, name="lines"),
    path("lines/shifts", lines.shifts_page, name="shifts"),
    path("lines/tokens", tokens.tokens_page, name="tokens"),
    path("lines/tokens/<int:token_id>/revoke", tokens.revoke, name="token-revoke"),
    path("lines/<int:line_id>", lines.line_page, name="line"),
    path("lines/<int:line_id>/details", line_details.line_details, name="line-details"),
    path("lines/<int:line_id>/setup", line_setup.setup_page, name="line-setup"),
    path("lines/<int:line_id>/setup/<kind>/<int:face>.jpg", line_setup.setup_picture, name="line-picture"),
    path("lines/<int:line_id>/sources", camera_sources.sources_page, name="camera-sources"),
    path("lines/<int:line_id>/sources/new/<kind>", camera_sources.new_source, name="camera-source-new"),
    path("lines/<int:line_id>/sources/<int:source_id>", camera_sources.source_page, name="camera-source"),
    path("lines/<int:line_id>/sources/<int:source_id>.jpg", camera_sources.live_picture, name="camera-picture"),
    path("lines/<int:line_id>/decisions", decisions.decisions_page, name="decisions"),
    path("lines/<int:line_id>/decisions/record", decisions.record_page, name="decision-record"),
    path("lines/<int:line_id>/decisions/connection", decisions.connection_page, name="decision-connection"),
    path("lines/<int:line_id>/decisions/timberweb.pem", decisions.own_certificate, name="decision-certificate"),
    path("lines/<int:line_id>/decisions/switch", decisions.switch, name="decision-switch"),
    path("lines/<int:line_id>/screen", screen.screen_page, name="screen"),
    path("lines/<int:line_id>/screen/<int:board_id>.jpg", screen.board_picture, name="screen-picture"),
    path("lines/<int:line_id>/screen/links", screen.links_page, name="screen-links"),
    path("lines/screen-links/<int:link_id>/revoke", screen.revoke, name="screen-link-revoke"),
    path("screen/<slug:secret>", screen.screen_page, name="linked-screen"),
    path("screen/<slug:secret>/<int:board_id>.jpg", screen.board_picture, name="linked-screen-picture"),
    path("jobs", jobs.jobs_page, name="jobs"),
    path("jobs/<int:job_id>/cancel", jobs.cancel, name="job-cancel"),
    path("jobs/<int:job_id>/retry", jobs.retry, name="job-retry"),
]
