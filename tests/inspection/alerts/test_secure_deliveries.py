"""Mail and webhooks over TLS, to servers on the loopback whose certificates come from a test authority."""

import email
import email.policy
import json
import ssl
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from inspection.alerts.deliveries import deliver_due
from inspection.models import Delivery
from tests.installation import free_port

from .servers import Hook, serving
from .test_deliveries import add, raise_alert, set_mail

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
SIGN_IN = {"mail_user": "mill", "mail_password": "spruce and pine"}


@pytest.fixture
def certificate(monkeypatch, tmp_path):
    """Returns a maker of a server's TLS settings. This process trusts the usual authority, and no other."""
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    def make(host="127.0.0.1", is_trusted=True):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        (trusted if is_trusted else trustme.CA()).issue_cert(host).configure_cert(context)
        return context

    return make


@contextmanager
def mail_server(security, context):
    got = SimpleNamespace(port=free_port(), passwords=[], messages=[])

    def sign_in(server, session, envelope, mechanism, given):
        got.passwords.append(given.password.decode())
        return AuthResult(success=(given.login.decode(), got.passwords[-1]) == (*SIGN_IN.values(),), handled=False)

    async def keep(server, session, envelope):
        got.messages.append(
            (session.authenticated, email.message_from_bytes(envelope.content, policy=email.policy.SMTP))
        )
        return "250 OK"

    encryption = {"starttls": {"tls_context": context}, "tls": {"ssl_context": context}, "none": {}}[security]
    options = {"authenticator": sign_in, "auth_require_tls": security == "starttls", "server_hostname": "mail"}
    server = Controller(SimpleNamespace(handle_DATA=keep), "127.0.0.1", got.port, **encryption, **options)
    server.start()
    try:
        yield got
    finally:
        server.stop()


def mail_an_alert(manager, server, **settings):
    """Returns what went wrong."""
    set_mail(manager, server.port, **SIGN_IN | settings)
    add(manager, "maija@mill.example")
    raise_alert()
    deliver_due()
    return Delivery.objects.get().error


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_is_encrypted_and_signs_in(manager, certificate, security):
    with mail_server(security, certificate()) as server:
        assert mail_an_alert(manager, server, mail_security=security) == ""
    ((is_signed_in, message),) = server.messages
    assert is_signed_in and "Řezárna" in message["Subject"]


def test_a_wrong_password_is_named_as_the_cause(manager, certificate):
    with mail_server("starttls", certificate()) as server:
        cause = mail_an_alert(manager, server, mail_security="starttls", mail_password="oak")
    assert (cause.startswith("the mail server answered 535"), server.messages) == (True, [])


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("fault", [{"is_trusted": False}, {"host": "other.example"}], ids=str)
def test_no_password_goes_to_a_mail_server_with_a_wrong_certificate(manager, certificate, security, fault):
    with mail_server(security, certificate(**fault)) as server:
        cause = mail_an_alert(manager, server, mail_security=security)
    assert ("certificate is not trusted" in cause, server.passwords, server.messages) == (True, [], [])


def test_no_password_goes_to_a_mail_server_that_cannot_encrypt(manager):
    with mail_server("none", None) as server:
        cause = mail_an_alert(manager, server, mail_security="starttls")
    assert ("STARTTLS" in cause, server.passwords, server.messages) == (True, [], [])


@pytest.mark.parametrize("fault", [{}, {"is_trusted": False}, {"host": "other.example"}], ids=str)
def test_a_webhook_goes_by_https_only_to_a_server_with_the_right_certificate(manager, certificate, fault):
    with serving(Hook, tls=certificate(**fault)) as server:
        add(manager, f"https://127.0.0.1:{server.port}/hook")
        raise_alert()
        deliver_due()
    assert [json.loads(body)["kind"] for _, _, body in server.got] == ([] if fault else ["species"])
    assert ("certificate is not trusted" in Delivery.objects.get().error) == bool(fault)
