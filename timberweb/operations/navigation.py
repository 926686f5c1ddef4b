"""The main menu: five sections, the pages of each, and the work that waits on them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import SimpleLazyObject

from inspection.models import Alert, Job, User
from inspection.review.review_queue import waiting_places

from .access import ACCESS, UNLISTED

_FAILURE_IS_NEWS_FOR = timedelta(days=1)  # a failed job is kept for months, and cannot be dismissed


@dataclass(frozen=True)
class Page:
    """A page in the menu. It is shown to those who may read it, and is current at every address below its own."""

    title: str
    url_name: str
    count_waiting: Callable[[], int] | None = None
    only_edits: bool = False  # it has nothing for those who may not change it


def _unacknowledged_alerts() -> int:
    return Alert.objects.filter(acknowledged_at=None).count()


def _boards_to_review() -> int:
    return waiting_places().count()


def _lately_failed_jobs() -> int:
    return Job.objects.filter(state=Job.State.FAILED, due_at__gt=timezone.now() - _FAILURE_IS_NEWS_FOR).count()


# A section's name is also that of its icon in `static/icons.svg`.
SECTIONS: dict[str, list[Page]] = {
    "Results": [
        Page("Dashboard", "home"),
        Page("Tally", "tally"),
        Page("Rollers", "rollers"),
        Page("Alerts", "alerts", _unacknowledged_alerts),
        Page("Reports", "reports"),
    ],
    "Boards": [
        Page("All boards", "boards"),
        Page("Batches", "batches"),
        Page("Packages", "packages"),
        Page("Upload", "upload"),
    ],
    "Review": [
        Page("Queue and audit", "review", _boards_to_review),
        Page("Gallery", "gallery"),
        Page("Defect book", "book"),
        Page("Import and export", "labels"),
    ],
    "Set-up": [
        Page("Lines", "lines"),
        Page("Shifts", "shifts"),
        Page("Rules", "rules"),
        Page("Defects", "classes", only_edits=True),
        Page("Species", "species", only_edits=True),
        Page("Models", "models"),
    ],
    "System": [
        Page("Status", "system"),
        Page("Jobs", "jobs", _lately_failed_jobs),
        Page("Storage", "storage"),
        Page("Audit log", "changes"),
        Page("Users", "users"),
        Page("API tokens", "tokens"),
    ],
}


@dataclass(frozen=True)
class Link:
    """A section or a page, as one user sees it in the menu."""

    title: str
    url: str
    is_current: bool
    waiting: int


@dataclass(frozen=True)
class Menu:
    """The links to the sections, and to the pages of the current section."""

    sections: list[Link]
    pages: list[Link]


def menu_for(user: User, path: str) -> Menu:
    """Return the menu that a user sees at an address."""
    urls = {page: reverse(page.url_name) for pages in SECTIONS.values() for page in pages if _may_use(user, page)}
    above = (page for page, url in urls.items() if path == url or path.startswith(f"{url}/"))
    current = max(above, key=lambda page: len(urls[page]), default=None)
    sections, current_pages = [], []
    for title, pages in SECTIONS.items():
        links = [
            Link(page.title, urls[page], page == current, page.count_waiting() if page.count_waiting else 0)
            for page in pages
            if page in urls
        ]
        if links:
            sections.append(Link(title, links[0].url, current in pages, sum(link.waiting for link in links)))
        if current in pages:
            current_pages = links
    return Menu(sections, current_pages)


def _may_use(user: User, page: Page) -> bool:
    access = ACCESS.get(page.url_name, UNLISTED)
    role = access.change if page.only_edits else access.read
    return role is None or user.has_role(role)


def menu(request: HttpRequest) -> dict[str, object]:
    """Give every page its menu, which is worked out only if the page shows it."""
    user = request.user
    return {"menu": SimpleLazyObject(lambda: menu_for(user, request.path) if isinstance(user, User) else None)}
