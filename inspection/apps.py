"""Tell each process, as it starts, which jobs, steps and periodic tasks this app has.

The imports are inside the functions because they need the models, which Django loads after this module.
"""

from functools import partial

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate

from .analytics.postgresql import turn_off_jit


class InspectionConfig(AppConfig):
    name = "inspection"

    def ready(self) -> None:
        from inspection.labels.revisions import add_usual_classes

        _register_jobs()
        _register_steps()
        _register_periodic_tasks()
        connection_created.connect(turn_off_jit)
        post_migrate.connect(add_usual_classes, self)


def _register_jobs() -> None:
    from inspection.jobs.queue import register
    from inspection.judging import inspecting

    register(inspecting.HANDLER)
    register(inspecting.JUDGING)


def _register_steps() -> None:
    """A pending change stores only the name of its step, and a worker looks the step up by that."""
    from inspection.intake import sorting
    from inspection.intake.changes import batch_cameras, batch_rules, batches, calibration, erasing
    from inspection.intake.changes.pending_changes import register_steps
    from inspection.intake.lines import line_removal, production_runs

    for module in (batch_cameras, batch_rules, batches, calibration, erasing, line_removal, production_runs, sorting):
        register_steps(*module.STEPS)


def _register_periodic_tasks() -> None:
    from inspection.alerts import deliveries, incidents, shift_mail
    from inspection.analytics.sums import upkeep
    from inspection.decisions.record import prune_decisions
    from inspection.intake.changes import calibration, erasing
    from inspection.intake.changes.pending_changes import Lane, go_on
    from inspection.intake.sorting import sort_waiting_uploads
    from inspection.jobs.periodic import every
    from inspection.judging import backfills
    from inspection.mill.restore_pause import unless_paused
    from inspection.review.review_queue import plan_today

    every(3600, unless_paused(erasing.erase_expired_batches))
    every(0.5, partial(go_on, Lane.CORRECTING))
    every(1, sort_waiting_uploads)
    every(10, unless_paused(partial(go_on, Lane.ERASING)))
    every(3, unless_paused(calibration.calibrate_new_lines))
    every(10, incidents.keep_watch)
    every(5, unless_paused(deliveries.deliver_due))
    every(30, unless_paused(shift_mail.mail_shift_reports))
    every(20, plan_today)  # the menu counts the queue
    every(0.5, backfills.go_on)
    every(3, upkeep.keep_up)
    every(300, upkeep.remove_unused)
    every(300, prune_decisions)
