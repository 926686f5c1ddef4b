"""The figures for Prometheus."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from inspection.models import Watch
from inspection.storage import disk

from . import forecast, status


class Figures(Collector):
    """Collects the state of the queues, processes, watched folders and disk at each scrape."""

    def collect(self) -> Iterator[Metric]:
        queues, flow = status.queues(), status.flow()
        ages = {(one.name, "all"): one.age_seconds for one in queues}
        ages |= {(one.name, "urgent"): one.urgent_age_seconds for one in queues}
        yield _gauge("queue_age_seconds", "How long the oldest job has waited.", ages, ("queue", "jobs"))
        states = "waiting", "running", "retrying", "failed"
        jobs = {(one.name, state): getattr(one, state) for one in queues for state in states}
        yield _gauge("jobs", "Jobs by state. A retrying one also waits or runs.", jobs, ("queue", "state"))
        yield _gauge("boards_waiting", "Boards that wait for a result.", {(): flow.waiting})
        yield _gauge("boards_per_minute", "Boards inspected in the last minute.", {(): flow.inspected_last_minute})
        yield _gauge(
            "boards_given_up", "Inspections given up or cancelled in the last hour.", {(): flow.given_up_last_hour}
        )

        alive = Counter({("worker",): 0, ("trainer",): 0, ("watcher",): 0, ("sender",): 0})
        alive.update((beat.role,) for beat, is_alive in status.processes() if is_alive)
        yield _gauge("processes", "Living processes. Those alike on one machine count once.", alive, ("role",))

        watches = {(watch.line.name,): watch for watch in Watch.objects.filter(paused=False).select_related("line")}
        backlogs = {line: watch.backlog for line, watch in watches.items()}
        yield _gauge("folder_backlog_files", "Files not yet taken from a watched folder.", backlogs, ("line",))
        problems = {line: bool(watch.problem) for line, watch in watches.items()}
        yield _gauge("folder_problem", "1 while a watched folder has a problem.", problems, ("line",))

        if space := disk.space():
            yield _gauge("disk_room_bytes", "Room for new boards, beyond the reserve.", {(): space.room_bytes})
        if (days := forecast.last_days_left()) is not None:
            yield _gauge("disk_full_in_seconds", "Until the disk is full, at the present pace.", {(): 86_400 * days})


def _gauge(name: str, meaning: str, values: Mapping[Any, float], labels: Sequence[str] = ()) -> Metric:
    gauge = GaugeMetricFamily(f"timberweb_{name}", meaning, labels=labels)
    for key, value in values.items():
        gauge.add_metric(key, value)
    return gauge
