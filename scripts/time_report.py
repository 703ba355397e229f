"""Times a run's page in Chromium: python scripts/time_report.py RUN QUERY"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

# Each figure ends once the next frame has been drawn.
_PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_OPENED = f"async () => {{ {_PAINTED}; return performance.now(); }}"
_FILTERED = f"""async (changes) => {{
    const [{{changeView}}, start] = [await import("#address"), performance.now()];
    changeView(changes);
    {_PAINTED};
    return performance.now() - start;
}}"""

if __name__ == "__main__":
    run, query = sys.argv[1:]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.goto(Path(run, "report.html").resolve().as_uri())
        print(f"open: {page.evaluate(_OPENED):.0f} ms")
        page.wait_for_timeout(5000)
        for changes in ({"search": query}, {"topic": "1.0"}, {"search": ""}, {"tab": "documents"}, {"topic": ""}):
            print(f"{changes}: {page.evaluate(_FILTERED, changes):.0f} ms")
