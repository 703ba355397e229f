"""Takes the README's picture of a report: python scripts/screenshot_report.py RUN docs/report.png"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

if __name__ == "__main__":
    run, out = map(Path, sys.argv[1:])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.set_viewport_size({"width": 1280, "height": 640})
        page.goto((run / "report.html").resolve().as_uri())
        page.wait_for_selector("body[data-ready]")
        bottom = page.evaluate("document.querySelector('article').getBoundingClientRect().bottom")
        page.screenshot(path=out, full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": bottom + 6})
