"""Train, compare, promote, inspect and roll back, against the real trainer."""

import pytest
from playwright.sync_api import expect

from tests.boards import six_files, write
from tests.installation import is_running, wait_for
from tests.training.data import write_labelled

from .manager import create_account, drop, give_scale, open_from_menu, send


def training_process(installation):
    return wait_for(lambda: [p for p in installation.processes() if is_running(p) and "--resume" in p.cmdline()])[-1]


@pytest.mark.slow
def test_a_manager_retrains_and_takes_it_back(page, installation, tmp_path):
    assert installation.manage("import_boards", *write_labelled(tmp_path / "labelled", "Plug")).returncode == 0
    installation.start()
    create_account(page, installation)
    open_from_menu(page, "Set-up", "Models")
    page.get_by_role("link", name="Train a model").click()
    expect(page.get_by_role("row", name="Plug")).to_contain_text("New: will be learned")
    page.get_by_text("Advanced").click()
    page.get_by_label("Minutes", exact=True).fill("0,4")
    page.get_by_role("button", name="Start training").hover()
    with page.expect_response(lambda answer: "hx-request" in answer.request.headers):
        page.mouse.down()  # leaving the field asks for a preview, which must not take the button away
    page.wait_for_timeout(200)
    page.mouse.up()
    expect(page.locator(".chart")).to_be_visible(timeout=180_000)  # training gives way to everything else

    process = training_process(installation)
    page.get_by_role("button", name="Cancel").click()
    wait_for(lambda: not is_running(process))
    page.get_by_role("button", name="Resume").click()
    training_process(installation).kill()  # and it goes on by itself
    run_page = page.url

    open_from_menu(page, "Boards", "Upload")
    drop(page, [write(tmp_path / "in", six_files())])
    give_scale(page)
    send(page)
    expect(page.locator(".boards .verdict")).to_have_text(["Accept"])
    batch_page = page.url

    page.goto(run_page)
    page.get_by_role("link", name="See how it compares").click(timeout=180_000)
    expect(page.locator("#summary")).to_contain_text("On 1 test board, against Starter model")
    page.get_by_role("link", name="Full comparison").click()
    page.locator("#headline").get_by_role("button", name="Model").click()
    expect(page.locator("#headline tbody td:first-child")).to_contain_text(
        ["Damage model 1", "Reporting nothing", "Starter model"]
    )
    page.locator("#headline").get_by_role("link", name="Damage model 1").click()
    page.get_by_role("button", name="Put to work").click()
    expect(page.locator("#damage")).to_contain_text("inspected by Damage model 1")

    page.goto(batch_page)
    page.get_by_role("link", name="Inspect again").click()
    page.get_by_role("button", name="Inspect again").click()
    page.locator(".boards a:has(.verdict:not(.waiting))").click()
    expect(page.locator(".about")).to_contain_text("Damage model 1")

    open_from_menu(page, "Set-up", "Models")
    page.get_by_role("button", name="Roll back to Starter model").click()
    expect(page.locator("#damage")).to_contain_text("inspected by Starter model")
