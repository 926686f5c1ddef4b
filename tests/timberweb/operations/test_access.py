"""Signing in, and every address as every role."""

import re

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils.deprecation import MiddlewareMixin

from inspection.accounts.accounts import first_account_token
from inspection.accounts.tokens import create_token
from inspection.api.access import takes_token
from inspection.models import Role, User
from timberweb.middleware import POLICY
from timberweb.operations.access import ACCESS

pytestmark = pytest.mark.django_db

ACCOUNT = {"username": "maija", "password1": "spruce and pine", "password2": "spruce and pine"}
PUBLIC = {"sign-in", "first-account", "healthz", "api-schema", "api-docs", "linked-screen", "linked-screen-picture"}
# Said again here, so that a slip in the table cannot pass for the truth.
A_VIEWER_CHANGES = {"sign-out", "account", "tokens", "token-revoke"}
A_REVIEWER_CHANGES = {
    *("board", "board-labels", "board-clear", "board-override", "revision-restore", "batch-species", "patches"),
    *("review-group", "review-set-aside", "audit", "gallery", "book", "example-unpin", "labels-export", "alert"),
}


def routes(patterns=None):
    for one in get_resolver().url_patterns if patterns is None else patterns:
        yield from routes(one.url_patterns) if isinstance(one, URLResolver) else [one]


def address(route):
    """Of a row that does not exist, so a request that is let through changes nothing."""
    values = dict.fromkeys(route.pattern.regex.groupindex, "999")
    for name, converter in route.pattern.converters.items():
        if not re.fullmatch(converter.regex, "999"):
            values[name] = converter.regex.split("|")[0]
    return reverse(route.name, kwargs=values)


def client_of(role, by_token=False):
    user = role and User.objects.get_or_create(username=role, role=role)[0]
    client = Client(headers={"Authorization": f"Bearer {create_token('test', user)}"} if user and by_token else {})
    if user and not by_token:
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_every_address_is_in_the_table():
    assert {route.name for route in routes()} == set(ACCESS)


def test_the_table_gives_the_lower_roles_no_more_than_this():
    def changed_by(role):
        return {name for name, access in ACCESS.items() if access.change == role}

    assert changed_by(None) == PUBLIC == {name for name, access in ACCESS.items() if access.read is None}
    assert (changed_by(Role.VIEWER), changed_by(Role.REVIEWER)) == (A_VIEWER_CHANGES, A_REVIEWER_CHANGES)


class StopAtTheView(MiddlewareMixin):
    def process_view(self, *arguments):
        return HttpResponse()


@pytest.mark.parametrize("role", [None, *Role.values])
def test_every_address_as_every_role_and_as_nobody(role, settings):
    if role != Role.ADMINISTRATOR:  # running every view once is enough
        settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.StopAtTheView"]
    rank, wrong = [None, *Role.values].index, []
    clients = {by_token: client_of(role, by_token) for by_token in (False, True)}
    for route in sorted(routes(), key=lambda route: route.name == "sign-out"):
        by_token, access = takes_token(route.callback), ACCESS[route.name]
        for method, needed in (("GET", access.read), ("POST", access.change)):
            response = clients[by_token].generic(method, address(route))
            is_sent_to_sign_in = response.headers.get("Location", "").startswith("/sign-in?next=")
            got = "sign in" if is_sent_to_sign_in else response.status_code
            refusal = 403 if role else 401 if by_token else "sign in"
            is_right = got not in (401, 403, "sign in") if rank(role) >= rank(needed) else got == refusal
            if not (is_right and response["Content-Security-Policy"].startswith(POLICY)):
                wrong.append((method, route.name, got))
    assert not wrong


def test_an_address_that_is_missing_from_the_table_is_for_administrators(monkeypatch):
    monkeypatch.delitem(ACCESS, "boards")
    statuses = [client_of(role).get("/boards").status_code for role in (None, "manager", "administrator")]
    assert statuses == [302, 403, 200]


def test_a_token_opens_no_page_and_a_session_does_not_open_the_api():
    assert client_of("administrator", by_token=True).get("/boards").status_code == 302
    assert client_of("administrator").get("/api/v1/boards").status_code == 401


def test_a_script_is_told_to_sign_in_and_not_redirected(client):
    assert client.post("/upload", headers={"Accept": "application/json"}).status_code == 401


def test_the_editor_does_not_open_for_a_viewer():
    assert [client_of("viewer").get(f"/boards/999{query}").status_code for query in ("", "?edit")] == [404, 403]


def test_error_pages_keep_to_the_policy(monkeypatch):
    monkeypatch.setattr("inspection.views.accounts.is_valid_token", lambda token: 1 / 0)
    client = Client(enforce_csrf_checks=True, raise_request_exception=False)
    pages = {
        400: client.get("/sign-in", headers={"Host": "elsewhere.invalid"}),
        403: client.post("/sign-in"),
        404: client.get("/nothing"),
        500: client.get("/first-account/x/"),
    }
    for status, page in pages.items():
        assert (page.status_code, page["Content-Security-Policy"]) == (status, POLICY)
        assert b"site.css" in page.content and b"<style" not in page.content


def test_health_is_public(client):
    assert client.get("/healthz").json() == {"ready": True}


def test_the_first_account_link_works_once(client):
    link = f"/first-account/{first_account_token()}/"
    assert b"too common" in client.post(link, ACCOUNT | {"password1": "password", "password2": "password"}).content
    assert client.post(link, ACCOUNT).url == "/upload"
    assert client.get("/upload").status_code == 200
    assert Client().post(link, ACCOUNT | {"username": "other"}).status_code == 404
    assert (User.objects.count(), first_account_token()) == (1, None)


def test_a_made_up_link_makes_no_account(client):
    assert client.post(f"/first-account/{first_account_token()}x/", ACCOUNT).status_code == 404
    assert not User.objects.exists()


def test_sign_in_and_out(client):
    User.objects.create_user("maija", password="spruce and pine")
    assert (
        client.post("/sign-in", {"username": "maija", "password": "spruce and pine", "next": "/rules"}).url == "/rules"
    )
    client.post("/sign-out")
    assert client.get("/rules").status_code == 302


def test_ten_wrong_passwords_lock_the_name_for_a_while(client):
    User.objects.create_user("maija", password="spruce and pine")
    for _ in range(10):
        client.post("/sign-in", {"username": "maija", "password": "wrong"})
    assert client.post("/sign-in", {"username": "maija", "password": "spruce and pine"}).status_code == 429


def test_a_lock_holds_for_one_address_whatever_a_header_claims(client):
    User.objects.create_user("maija", password="spruce and pine")
    for number in range(10):
        client.post(
            "/sign-in", {"username": "maija", "password": "x"}, headers={"X-Forwarded-For": f"192.0.2.{number}"}
        )
    right = {"username": "maija", "password": "spruce and pine"}
    assert client.post("/sign-in", right, headers={"X-Forwarded-For": "192.0.2.99"}).status_code == 429
    assert client.post("/sign-in", right, REMOTE_ADDR="192.0.2.99").status_code == 302
