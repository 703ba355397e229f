"""The page in real headless Chromium, offline."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from stk_train.report.page import _fit
from tests.support.analyst import HOSTILE, make_patents
from tests.support.texts import read_csv

pytestmark = pytest.mark.xdist_group("report")

COLOURED = "map.data.filter(one => one.hoverinfo != 'skip').flatMap(one => one.customdata).length"
SPAN = "(map.layout.xaxis.range[1] - map.layout.xaxis.range[0])"
# Where Plotly has put a document's dot on the screen.
FIND_DOT = """index => {
    const trace = map.data.find(one => one.customdata.includes(index)), at = trace.customdata.indexOf(index);
    const box = map.getBoundingClientRect(), {xaxis, yaxis} = map._fullLayout;
    return [box.x + xaxis.d2p(trace.x[at]), box.y + yaxis.d2p(trace.y[at])];
}"""


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Put chromium on PATH to test the page.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Fails the test on any request, dialog or script error."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1280, "height": 1000}), []
    page.on("request", lambda request: request.url.endswith("/sent.html") or faults.append(request.url))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    expect.set_options(timeout=30_000)

    def open_page(run, before=""):
        page.add_init_script(before)
        page.goto(shutil.copy(run / "report.html", tmp_path / "sent.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    page.close()
    assert not faults


def wait_until(page, condition):
    page.wait_for_function(f"() => {condition}")


def test_an_analyst_explores_the_map(open_report, topics_run):
    page, rows, records = open_report(topics_run), read_csv(topics_run / "clusters.csv"), make_patents()
    expect(page.locator(".verdict strong:visible")).to_have_text(["These 5 topics hold up."])
    page.click("#verdicts summary")
    evidence = ["Structure found", "Training helped", "5 of 5", "labels"]
    expect(page.locator("details .verdict strong:visible")).to_contain_text(evidence)
    page.click("#verdicts summary")
    assert page.evaluate(f"[map.data[0].type, {COLOURED}]") == ["scattergl", 201]
    assert page.evaluate("[...document.images].map(one => one.naturalWidth > 0)") == [True] * 3
    expect(page.locator("#input")).to_contain_text("1 duplicate, 1 empty")
    assert str(topics_run.parents[1]) not in page.inner_text("body")

    for index, title in enumerate(HOSTILE):
        page.fill("#search", title.upper())
        expect(page.locator("#panel button span:nth-child(2)")).to_have_text([title])
        wait_until(page, f"{COLOURED} == 1")
        x, y = page.evaluate(FIND_DOT, index)
        page.mouse.move(x, y, steps=2)
        expect(page.locator("#tooltip span")).to_have_text(title)
        page.mouse.click(x, y)
        expect(page.locator("#panel h3")).to_have_text(title)
        expect(page.locator("#panel")).to_contain_text(records[index]["abstract"])

    whole = page.evaluate(SPAN)
    page.mouse.wheel(0, -300)
    wait_until(page, f"{SPAN} < {0.99 * whole}")
    page.select_option("#cluster", "2")
    page.fill("#search", "")
    members = [row for row in rows if row["cluster"] == "2"]
    expect(page.locator("#count")).to_have_text(f"{len(members)} of 201 documents")
    wait_until(page, f"{COLOURED} == {len(members)} && {SPAN} < {0.99 * whole}")
    page.click("#zoom-reset")
    wait_until(page, f"Math.abs({SPAN} / {whole} - 1) < 0.01")
    expect(page.locator("#labels span")).to_have_text([f"2 {members[0]['cluster_name'].split(',')[0]}"])

    page.click("#back")
    maps = []
    for view in ("Before tuning", "After tuning"):
        page.get_by_role("button", name=view).click()
        wait_until(page, f"map.layout.uirevision == '{view}' && {COLOURED} == 150")
        maps.append(page.evaluate("map.data[0].x"))
    assert maps[0] != maps[1]

    page.fill("#search", "交换膜")
    expect(page.locator("#panel")).to_contain_text("anode 质子交换膜 H2")
    typical = page.locator("article li button").first
    typical.click()
    expect(page.locator("#panel h3")).to_have_text(typical.inner_text())


def test_a_chinese_report_works_on_a_phone_with_no_webgl(open_report, map_run):
    no_webgl = """const real = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind) {
            return kind == "2d" ? real.call(this, kind) : null;
        };"""
    page, rows = open_report(map_run, no_webgl), read_csv(map_run / "clusters.csv")
    page.set_viewport_size({"width": 360, "height": 740})
    wait_until(page, "document.documentElement.scrollWidth == 360 && map._fullLayout.width < 360")
    expect(page.locator("#map .point")).to_have_count(150)
    expect(page.locator("#views")).to_have_count(0)
    page.fill("#search", "电解槽")
    expect(page.locator("#count")).to_have_text(f"{sum('电解槽' in row['摘要'] for row in rows)} of 150 documents")
    page.locator("article h3 button").first.click()
    expect(page.locator("#count")).to_have_text(f"{sum(row['cluster'] == '0' for row in rows)} of 150 documents")


def test_only_the_longest_texts_are_cut_to_fit_the_page():
    cells, limit = _fit(["short", "氢" * 1000, "氢" * 2000], 3000)
    assert cells == ["short", *["氢" * (limit - 1) + "…"] * 2]
    assert 2500 < len("".join(cells).encode()) <= 3020
    assert _fit(["short"], 3000) == (["short"], None)
