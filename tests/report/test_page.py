"""The page in real headless Chromium, offline."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from stk_train import open_run
from stk_train.report.language import get_catalogue, speaking
from stk_train.report.page_data import fit_cells
from tests.support.analyst import HOSTILE, make_patents
from tests.support.texts import read_csv
from tests.support.words import list_sentences

pytestmark = pytest.mark.xdist_group("report")

FIND_DOTS = """async () => {
    const box = map.getBoundingClientRect();
    return (await import("#map")).shown.map(({index, x, y}) => [index, box.x + x, box.y + y]);
}"""
ZOOM = "d3.zoomTransform(map).k"


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        if not path and not Path(playwright.chromium.executable_path).exists():
            remedy = "Put chromium on PATH, or run `playwright install chromium`, to test the page."
            (pytest.fail if os.environ.get("CI") else pytest.skip)(remedy)
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_report(browser, tmp_path):
    """Fails the test on any request, dialog or script error."""
    page, faults = browser.new_page(offline=True, has_touch=True, viewport={"width": 1280, "height": 1000}), []
    page.on(
        "request", lambda request: re.match(r"data:|blob:|file:.*/sent.html", request.url) or faults.append(request.url)
    )
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    expect.set_options(timeout=30_000)

    def open_page(run):
        page.goto(shutil.copy(run / "report.html", tmp_path / "sent.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    page.close()
    assert not faults


def wait_until(page, condition):
    page.wait_for_function(f"() => {condition}")


def find_dots(page):
    return {index: (x, y) for index, x, y in page.evaluate(FIND_DOTS)}


def download(page, button):
    with page.expect_download() as saved:
        page.click(button)
    return saved.value.path()


def test_no_button_covers_a_dot(open_report, topics_run):
    page = open_report(topics_run)
    views, zoom = (page.locator(one).bounding_box() for one in ("#views", "#zoom"))
    heights = [y for _, y in find_dots(page).values()]
    assert views["y"] + views["height"] < min(heights) < max(heights) < zoom["y"]


def test_an_analyst_explores_the_map(open_report, topics_run):
    page, records = open_report(topics_run), make_patents()
    expect(page.locator(".verdict strong:visible")).to_have_text(["These 5 topics hold up."])
    page.click("#verdicts summary")
    evidence = ["Structure found", "Training helped", "5 of 5", "labels"]
    expect(page.locator("details .verdict strong:visible")).to_contain_text(evidence)
    page.click("#verdicts summary")
    dots = find_dots(page)
    assert len(dots) == 201
    assert page.evaluate("[...document.images].map(one => one.naturalWidth > 0)") == [True] * 3
    expect(page.locator("#input")).to_contain_text("1 duplicate, 1 empty")
    assert str(topics_run.parents[1]) not in page.inner_text("body")

    # A record and its duplicate lie under one dot.
    page.mouse.click(*dots[10])
    expect(page.locator("#panel h3")).to_have_text([records[10]["title"]] * 2)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Documents", exact=True).click()
    for index, title in enumerate(HOSTILE):
        page.fill("#search", title.upper())
        expect(page.locator(".document .title")).to_have_text([title])
        page.mouse.move(*find_dots(page)[index], steps=2)
        expect(page.locator("#tooltip span")).to_have_text(title)
        page.mouse.click(*find_dots(page)[index])
        expect(page.locator("#panel h3")).to_have_text(title)
        expect(page.locator("#panel")).to_contain_text(records[index]["abstract"])

    page.click("#chips button")
    maps = []
    for view in ("Before tuning", "After tuning"):
        page.get_by_role("button", name=view).click()
        expect(page.locator("#count")).to_contain_text("150 on this map")
        maps.append(find_dots(page))
    assert len(maps[0]) == 150
    assert maps[0] != maps[1]
    page.fill("#search", "交换膜")
    expect(page.locator("#panel")).to_contain_text("anode 质子交换膜 H2")
    typical = page.locator("article li button").first
    typical.click()
    expect(page.locator("#panel h3")).to_have_text(typical.inner_text())


def test_filters_combine_and_the_view_is_in_the_address(open_report, topics_run):
    page, rows = open_report(topics_run), read_csv(topics_run / "clusters.csv")[:-1]
    texts = [f"{row['title']} \n {row['abstract']}" for row in rows]
    for query, pattern in (
        ("tan", r"\btan\b"),
        ('"coal slag"', "coal slag"),
        ("tar，ash", r"(?s)(?=.*\btar\b).*\bash\b"),
    ):
        page.fill("#search", query)
        expect(page.locator("#count")).to_contain_text(f"{sum(bool(re.search(pattern, one)) for one in texts)} of 201")
    page.fill("#search", "hydrogen")
    expect(page.locator("#chips")).to_contain_text("hydrogen")
    page.select_option("[name=from]", "2015")
    found = [row for row, text in zip(rows, texts, strict=True) if "hydrogen" in text and row["year"] >= "2015"]
    members = [row["row"] for row in found if row["cluster"] == "2"]
    expect(page.locator("[id='topic-1.2'] small")).to_have_text(str(len(members)))
    page.click("[id='topic-1.2']")
    page.reload()
    expect(page.locator("#count")).to_contain_text(f"{len(members)} of 201")
    assert [row["row"] for row in read_csv(download(page, "#save-csv"))] == members
    assert len(find_dots(page)) == len(members)
    page.locator(".below .opener").first.click()
    page.locator(".document").first.press("Enter")
    expect(page.locator("#panel mark").first).to_have_text("hydrogen")
    page.keyboard.press("Enter")
    expect(page.locator(".document").first).to_be_focused()
    for _ in range(3):
        page.go_back()
    expect(page.locator("#count")).to_contain_text(f"{len(found)} of 201")
    page.emulate_media(media="print")
    expect(page.locator("#chips button:visible")).to_have_text(["Search: hydrogen", "from year: 2015"])


def test_the_pages_edits_are_those_of_the_command(open_report, topics_run, tmp_path):
    page, name = open_report(topics_run), '=A: "b", <i>氢</i>'
    page.click("#edit")
    for topics, button in ((["1.3", "1.1"], "#merge"), (["1.0"], "#exclude"), (["1.2"], "#exclude")):
        for topic in topics:
            page.check(f"[id='tick-{topic}']")
        page.fill("#new-name", name * (button == "#merge"))
        page.click(button)
    page.click("#undo")
    page.reload()
    expect(page.locator("#pending-count")).to_have_text("Your edits: 2.")
    expect(page.locator("[id='topic-1.3'] .title")).to_have_text(name)
    edited = open_run(topics_run).edit(download(page, "#save-edits"), tmp_path / "edited").folder
    columns = ("row", "cluster", "cluster_name", "topic_2", "topic_2_name", "title")
    shown, made = (
        read_csv(download(page, "#save-csv")),
        [row for row in read_csv(edited / "clusters.csv") if row["cluster"]],
    )
    assert [[row[name] for name in columns[:5]] for row in shown] == [
        [row[name] for name in columns[:5]] for row in made
    ]
    expect(open_report(edited).locator("#pending")).to_be_hidden()


def test_a_chinese_report_works_on_a_phone(open_report, map_run):
    page, rows = open_report(map_run), read_csv(map_run / "clusters.csv")
    page.set_viewport_size({"width": 360, "height": 740})
    wait_until(page, "document.documentElement.scrollWidth == 360 && map.width < 360")
    expect(page.locator("h1")).to_have_text("150 篇文献，3 个聚类")
    expect(page.locator(".topic").last).to_be_in_viewport()
    expect(page.locator("#views")).to_have_count(0)

    page.locator("#map").scroll_into_view_if_needed()
    box, touch = page.locator("#map").bounding_box(), page.context.new_cdp_session(page)
    for kind, gaps in (
        ("touchStart", [-20]),
        ("touchStart", [-20, 20]),
        ("touchMove", [-40, 40]),
        ("touchMove", [-60, 60]),
        ("touchEnd", []),
    ):
        points = [{"x": 180 + gap, "y": box["y"] + 150, "id": finger} for finger, gap in enumerate(gaps)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    wait_until(page, f"Math.abs({ZOOM} - 3) < 0.1")
    page.fill("#search", "电解槽")
    expect(page.locator("#count")).to_have_text(f"{sum('电解槽' in row['摘要'] for row in rows)} / 150 篇文献")


def test_every_sentence_has_its_chinese():
    with speaking("zh"):
        catalogue = get_catalogue()
    assert set(list_sentences()) <= set(catalogue)
    for english, chinese in catalogue.items():
        values = [f"<{place}>" for place in range(english.count("{}"))]
        assert all(value in chinese.format(*values) for value in values)


def test_only_the_longest_texts_are_cut_to_fit_the_page():
    cells, limit = fit_cells(["short", "氢" * 1000, "氢" * 2000], 3000)
    assert cells == ["short", *["氢" * (limit - 1) + "…"] * 2]
    assert 2500 < len("".join(cells).encode()) <= 3020
    assert fit_cells(["short"], 3000) == (["short"], None)


def test_no_name_on_the_map_lies_under_a_button(open_report, topics_run):
    page = open_report(topics_run)
    page.evaluate(
        "Object.assign(document.getElementById('views').style, {left: 0, top: 0, width: '100%', height: '50%'})"
    )
    page.click("#zoom-in")
    wait_until(page, f"{ZOOM} > 1")
    edge = (buttons := page.locator("#views").bounding_box())["y"] + buttons["height"]
    tops = page.evaluate("[...labels.children].map(one => one.getBoundingClientRect().top)")
    assert tops and min(tops) >= edge - 2
