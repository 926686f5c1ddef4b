import hmac
import json
from datetime import time, timedelta

import pytest
from django.utils import timezone

from inspection.alerts.deliveries import RETRY_MINUTES, deliver_due
from inspection.alerts.incidents import watch_line
from inspection.alerts.shift_mail import mail_shift_reports
from inspection.models import Delivery, Destination, Line, Mill, Report, Shift, Watch
from tests.inspection.mill import MONDAY, batch, marks, result, store

from .servers import Hook, Mail, serving

pytestmark = pytest.mark.usefixtures("one_grade")

PAGE = "/alerts/delivery"


def set_mail(manager, port, **fields):
    values = {"address": "http://mill:8000", "silence_minutes": 45, "mail_host": "127.0.0.1", "mail_port": port}
    values |= {"mail_security": "none", "mail_sender": "timberweb@mill.example"} | fields
    assert (
        manager.post(PAGE, {"settings": ""} | {f"mill-{key}": value for key, value in values.items()}).status_code
        == 302
    )


def add(manager, address, **fields):
    return manager.post(PAGE, {"add": "", "address": address} | (fields or {"gets_alerts": "on"}))


def raise_alert(**fields):
    store(batch("Řezárna\nå", declared_species="pine", **fields), *[result(species="spruce")] * 6)
    watch_line(Line.objects.get(), MONDAY + timedelta(minutes=10))


def retry_now():
    Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())
    deliver_due()


def test_a_webhook_is_signed_follows_no_redirect_and_is_retried(manager):
    with serving(Hook, 500, 302, 307) as server:
        add(manager, f"http://127.0.0.1:{server.port}/hook")
        raise_alert()
        deliver_due()
        deliver_due()
        assert (len(server.got), "500" in Delivery.objects.get().error) == (1, True)
        for _ in range(5):
            retry_now()
    assert [path for path, *_ in server.got] == ["/hook"] * 4
    _, headers, body = server.got[-1]
    signed = headers["Timberweb-Timestamp"].encode() + b"." + body
    assert (
        headers["Timberweb-Signature"]
        == "sha256=" + hmac.new(Destination.objects.get().secret.encode(), signed, "sha256").hexdigest()
    )
    assert (json.loads(body)["kind"], len(json.loads(body)["boards"])) == ("species", 6)
    assert Delivery.objects.get().sent_at


def test_a_delivery_is_given_up_in_the_end_and_the_page_says_why(manager):
    add(manager, "maija@mill.example")
    raise_alert()
    for _ in range(len(RETRY_MINUTES) + 3):
        retry_now()
    assert (Delivery.objects.get().attempts, Delivery.objects.get().due_at) == (len(RETRY_MINUTES) + 1, None)
    assert b"No mail server is set" in manager.get(PAGE).content


def test_an_alert_and_a_test_go_by_mail(manager):
    with serving(Mail) as server:
        set_mail(manager, server.port)
        add(manager, "maija@mill.example")
        raise_alert()
        deliver_due()
        manager.post(f"{PAGE}/{Destination.objects.get().pk}")
    alert, test = server.got
    assert alert["Subject"].strip() == "Timberweb: Řezárna å: Declared as pine, but seems to be spruce"
    assert ("http://mill:8000/alerts/" in alert.get_content(), test["To"]) == (True, "maija@mill.example")


def test_mail_webhook_and_page_name_the_roller_behind_the_damage(manager):
    own = batch("<!channel> & [1](x)")
    own.line.rollers.create(name="Infeed", diameter_mm=158, teeth=36)
    own.line.rollers.create(name="Edger", diameter_mm=157, teeth=12)
    light = marks(100, 2000, strength=2)  # the infeed's, on every board
    store(own, *[result(light)] * 260, *[result(light, marks(3000, 4000, 41.0))] * 24)
    with serving(Mail) as post_office, serving(Hook) as hook:
        set_mail(manager, post_office.port)
        add(manager, "maija@mill.example")
        add(manager, f"http://127.0.0.1:{hook.port}/")
        watch_line(own.line, MONDAY + timedelta(hours=1))
        deliver_due()
    alert, mail, body = own.line.alerts.get(), post_office.got[-1], json.loads(hook.got[-1][2])
    sentence = "The marks are 41.0 mm apart, and they fit the roller Edger."
    assert mail["Subject"].endswith("Damage is rising (Edger)")
    assert all(sentence in text for text in (mail.get_content(), body["text"], manager.get(body["url"][16:]).text))
    assert (body["rollers"], body["id"]) == (["Edger"], alert.pk)

    # Slack needs `text`, in which it would take <!channel> for a call to everyone. Teams needs a message of cards.
    assert body["text"].startswith("&lt;!channel&gt; &amp; [1](x): Damage is rising")
    (attachment,), url = body["attachments"], f"http://mill:8000/alerts/{alert.pk}"
    assert (body["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    card = attachment["content"]
    assert (card["type"], card["actions"][0]["url"]) == ("AdaptiveCard", url)
    assert sentence in [run["text"] for block in card["body"] for run in block["inlines"]]


def test_a_message_does_not_wait_for_a_clock_that_was_set_back(manager):
    with serving(Hook, 500) as server:
        add(manager, f"http://127.0.0.1:{server.port}/")
        raise_alert()
        for hours in (1, 2):
            Delivery.objects.update(due_at=timezone.now() + timedelta(hours=hours))
            deliver_due()
    assert (len(server.got), bool(Delivery.objects.get().sent_at)) == (2, True)


def test_shift_reports_go_on_after_the_clock_was_a_week_ahead(manager, monkeypatch):
    add(manager, "maija@mill.example", gets_reports="on")
    Mill.objects.update(reported_until=MONDAY + timedelta(days=7))
    store(batch(), result())
    for days in (0, 1):
        monkeypatch.setattr(timezone, "now", lambda days=days: MONDAY + timedelta(days))
        mail_shift_reports()
        assert Report.objects.count() == days


def test_alerts_about_synthetic_boards_go_nowhere(manager):
    add(manager, "maija@mill.example")
    raise_alert(synthetic=True)
    assert (Line.objects.get().alerts.count(), Delivery.objects.count()) == (1, 0)


def test_the_mail_password_is_never_shown_nor_sent_to_another_server(manager):
    set_mail(manager, 25, mail_user="mill", mail_password="hidden words")
    set_mail(manager, 25, mail_user="mill", name="Saha")
    assert (Mill.current().mail_password, b"hidden words" in manager.get(PAGE).content) == ("hidden words", False)
    set_mail(manager, 26, mail_user="mill")
    assert Mill.current().mail_password == ""


@pytest.mark.parametrize(
    "address", ["file:///x", "http://", "http://a b", "http://u:p@mill/", "http://mill:x/", "maija"]
)
def test_an_address_that_cannot_work_is_refused(manager, address):
    assert (add(manager, address).context["form"].errors.keys(), Destination.objects.count()) == ({"address"}, 0)


def test_a_report_is_mailed_once_after_each_shift_that_had_boards(manager, monkeypatch):
    Shift.objects.create(name="Yö", starts=time(22), ends=time(12), weekdays=list(range(7)))
    store(batch(), result())
    watch = Watch.objects.create(line=Line.objects.get())
    with serving(Mail) as server:
        set_mail(manager, server.port)
        add(manager, "maija@mill.example", gets_reports="on")
        for hours, reports in ((0, 0), (0.9, 0), (1.1, 0), (1.2, 1), (1.3, 1), (30, 1), (30, 1), (30, 1)):
            watch.backlog, watch.scanned_at = 6 * (hours < 1.2), MONDAY + timedelta(hours=hours)
            watch.save()
            with monkeypatch.context() as patch:
                patch.setattr(timezone, "now", lambda hours=hours: MONDAY + timedelta(hours=hours))
                mail_shift_reports()
            assert Report.objects.count() == reports
        retry_now()
    (message,) = server.got
    assert "Yö, Line 1, from 2026-05-31 22:00 to 2026-06-01 11:59" in message["Subject"]
    assert next(message.iter_attachments()).get_content() == bytes(Report.objects.get().pdf)
