"""Hold the pages of an installation to axe-core and to three widths, and save pictures of them.

python -m benchmarks.pages DATA [ADDRESS ...] [--pictures FOLDER]

With no address it takes every page. It signs in as the first administrator, and needs no running server. Each picture
shows one page at 1440 and 820 px, and in dark mode at 390 px.
"""

import argparse
import io
import logging
import os
import re
import sys
from http import HTTPStatus
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser.manager import launch

GAP_PX = 12


def side_by_side(page):
    from tests.browser import page_checks as checks

    views = (checks.DESK_PX, "light"), (checks.TABLET_PX, "light"), (checks.PHONE_PX, "dark")
    sheet, left_px = Image.new("RGB", (sum(width + GAP_PX for width, _ in views), checks.HEIGHT_PX), "grey"), 0
    for width_px, scheme in views:
        checks.show(page, width_px, scheme)
        sheet.paste(Image.open(io.BytesIO(page.screenshot())), (left_px, 0))
        left_px += width_px + GAP_PX
    return sheet


def check(addresses, pictures):
    """Print the faults of each page, and return their number."""
    from django.test import Client

    from inspection.models import Role, User
    from tests.browser import page_checks as checks

    client, count = Client(headers={"Host": "127.0.0.1"}), 0
    client.force_login(User.objects.filter(role=Role.ADMINISTRATOR)[0], "django.contrib.auth.backends.ModelBackend")
    addresses = addresses or list(checks.find_pages(client))
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        with checks.serving(page, client) as site:
            for address in addresses:
                status = checks.visit(page, site + address)
                if pictures:
                    pictures.mkdir(parents=True, exist_ok=True)
                    side_by_side(page).save(pictures / f"{re.sub(r'[^a-z0-9]+', '-', address)[1:60] or 'home'}.png")
                faults = checks.faults_of(page) if status == HTTPStatus.OK else [f"answers {status}"]
                print(address, *faults, sep="\n    ")
                count += len(faults)
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("addresses", nargs="*")
    parser.add_argument("--pictures", type=Path)
    options = parser.parse_args()
    os.environ.update(TIMBERWEB_DATA=str(options.data.resolve()), DJANGO_SETTINGS_MODULE="timberweb.settings")
    from timberweb.installation import prepare

    prepare(needs_files=True)
    logging.disable(logging.WARNING)
    sys.exit(1 if check(options.addresses, options.pictures) else 0)


if __name__ == "__main__":
    main()
