import io
import unicodedata

import pytest
from django.db.models import ProtectedError
from pypdf import PdfReader

from inspection.accounts.tokens import create_token
from inspection.intake.changes.erasing import erase_batch
from inspection.judging.inspecting import queue_boards
from inspection.models import Board, Report, User
from inspection.storage import pictures
from inspection.storage.originals import OriginalGone
from tests import boards
from tests.actions import upload, work
from tests.inspection.mill import BLURRED, batch, finding, marks, result, store

pytestmark = pytest.mark.usefixtures("one_grade")

SUPPLIER = "Mäntylä & Åström <b>Dřevo Žďár</b> =1+1"


def issue(manager, kind, **fields):
    answer = manager.post("/reports", {"kind": kind} | {f"{kind}-{name}": value for name, value in fields.items()})
    assert answer.status_code == 302, answer.content
    pages = PdfReader(io.BytesIO(manager.get(Report.objects.first().get_absolute_url()).getvalue())).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split()), pages


def test_shift_and_batch_reports_print_names_rightly_and_never_change(manager):
    own = batch(supplier=unicodedata.normalize("NFD", SUPPLIER), thickness_mm=50, name="x" * 200)
    store(own, result(), result(marks(3000, 4000)), result(review_reasons=BLURRED))
    store(batch(supplier="y" * 200), result(finding("crack", 0, 400)))
    text, _ = issue(manager, "batch", batch=own.pk)
    assert all(words in text for words in (SUPPLIER, "80.9%", "1 that need a look", "teeth 13.8 mm", "Provisional"))
    assert "€" not in text
    text, _ = issue(manager, "shift", moment="2026-06-01 12:00")
    assert all(words in text for words in ("Dřevo", "Crack 1 25.0% 0.6", "Lost value 2.4"))
    report = Report.objects.first()
    erase_batch(own)
    assert manager.get(report.get_absolute_url()).getvalue() == bytes(report.pdf)


def test_the_pull_list_has_every_board_that_is_not_accepted_by_package(manager):
    own = batch()
    store(own, result(), result(marks(3000, 4000)), package="10")
    *_, waiting = store(own, result(review_reasons=BLURRED), result(), result(), package="9")
    store(own, result(), package="11")
    queue_boards([waiting])
    text, _ = issue(manager, "pull", batch=own.pk)
    wanted = (
        "Package 9: 2 of 3",
        "Needs a look Blurred",
        "3 B2",
        "Package 10: 1 of 2",
        "Cut at 3.00",
        "Nothing to pull 11",
    )
    places = [text.index(words) for words in wanted]
    assert places == sorted(places)


def test_a_claim_has_pictures_and_keeps_its_boards(manager):
    files = {"Bad.jpg": boards.face(marks_mm=(2200, 2500)), "Good.jpg": boards.face()}
    own = upload(manager, {name: boards.encode(pixels) for name, pixels in files.items()}, supplier=SUPPLIER)
    work()
    refused = manager.post("/reports", {"kind": "claim", "claim-supplier": SUPPLIER, "claim-reasons": "crack"})
    assert b"None of those boards" in refused.content
    text, pages = issue(manager, "claim", supplier=SUPPLIER, reasons="roller_marks", note="Ystävällisin terveisin")
    assert all(words in text for words in ("Ystävällisin", "1 of 2 boards", "Board Bad", "would give Standard, 2.40 m"))
    assert ("Good" in text, len(pages[0].images)) == (False, 2)
    with pytest.raises(ProtectedError):
        erase_batch(own)


@pytest.fixture
def images_are_gone(monkeypatch):
    def load(placement):
        raise OriginalGone

    monkeypatch.setattr(pictures, "loader", lambda result: load)


def refusal(manager, **fields):
    form = {"kind": "claim", "claim-supplier": "Acme", "claim-reasons": "crack"}
    return manager.post("/reports", form | {f"claim-{name}": value for name, value in fields.items()}).text


def test_a_claim_waits_for_its_boards_and_names_those_that_need_a_look(manager, images_are_gone):
    cracked = result(finding("crack", 0, 400))
    *_, last = store(batch(supplier="Acme"), cracked, result(review_reasons=BLURRED), cracked)
    queue_boards([last])
    assert "would leave out 1 board that waits" in refusal(manager)
    assert not Report.objects.exists()
    Board.objects.update(job=None)
    text, _ = issue(manager, "claim", supplier="Acme", reasons="crack")
    assert "2 of 2 boards judged" in text and "left out of this claim: 1." in text
    assert "boards that need a look</a>" in manager.get("/reports").text


def test_boards_are_claimed_again_only_openly_or_after_a_withdrawal(manager, images_are_gone):
    own = batch(supplier="Acme")
    store(own, result(finding("crack", 0, 400)), result(finding("knot_missing", 400, 440)))
    issue(manager, "claim", supplier="Acme", reasons="crack")
    assert "claimed already" in refusal(manager)
    text, _ = issue(manager, "claim", supplier="Acme", reasons=["crack", "knot_missing"])
    assert "in an earlier claim as well: 1." in text
    for claim in Report.objects.all():
        assert "Withdraw the claim on Acme?" in manager.post(f"/reports/{claim.pk}/withdraw").text
        assert claim.evidence.exists()
        manager.post(f"/reports/{claim.pk}/withdraw", {"confirmed": "yes"})
        file = manager.get(claim.get_absolute_url())
        assert (file.getvalue(), file.filename) == (bytes(claim.pdf), f"supplier-claim-{claim.pk}-withdrawn.pdf")
    assert manager.get("/reports").text.count("<b>Withdrawn</b>") == 2
    erase_batch(own)
    assert not Board.with_deleted.exists()


def test_a_batchs_report_dashboard_and_api_give_the_same_figures(manager):
    own = batch(thickness_mm=47)
    store(own, result(), result(marks(3000, 4000)), result(finding("crack", 0, 400)), result(review_reasons=BLURRED))
    pdf, _ = issue(manager, "batch", batch=own.pk)
    page, token = manager.get(f"/?batch={own.pk}").text, create_token("test", User.objects.get())
    told = manager.get(f"/api/v1/batches/{own.pk}", headers={"Authorization": f"Bearer {token}"}).json()
    assert "{accept} accepted, {trim} trimmed and {reject} rejected".format(**told) in pdf
    assert f"{told['review']} that need a look and {told['waiting']} waiting" in pdf
    for figure in ("82.8%", "83.3%", "0.085", "2.4", "1 Jun 11:00 or earlier"):
        assert figure in pdf and figure in page
