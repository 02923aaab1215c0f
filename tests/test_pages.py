"""The pages, in a real browser."""

import json

from reviewer import Reviewer
from support import squares_clip
from test_passage import MIDDLE, moving_squares

import shoalwatch
from shoalwatch.core.actions import Reject, SetIgnoredRegions
from shoalwatch.imaging.drawing import from_jpeg
from shoalwatch.report import incremental

HOSTILE = "<img src=x onerror=alert(1)>"
DASH = "\N{EN DASH}"


def opened(browser, path, width=1200):
    """The page, once it has loaded nothing but itself, shown every picture and stayed within its window."""
    page, faults = browser.new_page(viewport={"width": width, "height": 900}, offline=True), []
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
    page.on("console", lambda message: faults.append(message.text))
    page.goto(path.as_uri())
    page.evaluate("Promise.all([...document.images].map(image => (image.loading = 'eager', image.decode())))")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert faults == []
    return page


def cells(page, table):
    rows = page.locator(f"{table} tbody tr").all()
    return [[text.strip() for text in row.locator("td").all_inner_texts()] for row in rows]


def test_report(browser, finder, card, out, tmp_path):
    squares_clip(card / "GX010001.MP4", [0, 2])
    squares_clip(card / "GX030001.MP4", [3, 1])
    squares_clip(card / f"{HOSTILE}.mp4", [0])
    (card / "broken.mp4").touch()
    (tmp_path / "sheet.csv").write_text(f"file,site\nGX010001.MP4,at {HOSTILE}\n")
    report = shoalwatch.analyse(card, out, deployments=tmp_path / "sheet.csv").report
    page = opened(browser, report, 390)

    assert cells(page, "#summary") == [
        [f"GX010001\nat {HOSTILE}", "3", "4 s\n66.6%", "partial"],
        [HOSTILE, "0", "1 s", "complete"],
        ["broken", DASH, DASH, "unreadable"],
    ]
    first = page.locator("section.deployment").first
    assert "frame 0 of GX030001.MP4" in first.inner_text()
    assert HOSTILE in first.inner_text()
    assert [first.locator(part).count() for part in (".frame img", ".counts .gap", ".gallery img")] == [
        1,
        1,
        5,
    ]
    assert "broken.mp4: the file is empty" in page.locator(".problems").inner_text()
    assert page.locator("#taxa, #campaign, #charts, #review").count() == 0
    assert "5 frames a second" in page.locator("#methods").inner_text()


def test_a_reviewed_campaign_reads_whole_on_a_phone_and_on_paper(browser, finder, card, out, tmp_path):
    sites = [f"a_long_name_for_site_{min(number, 7)}" for number in range(9)]
    for number in range(9):
        squares_clip(card / f"d{number}.mp4", [2])
    rows = "".join(f"d{number}.mp4,{site}\n" for number, site in enumerate(sites))
    (tmp_path / "sheet.csv").write_text(f"file,site\n{rows}")
    shoalwatch.analyse(card, out, deployments=tmp_path / "sheet.csv")
    for number in range(9):
        Reviewer(out, f"d{number}").name_as(f"Acanthopagrus palmaris{number}", 1)
    for number in 0, 7:
        Reviewer(out, f"d{number}").name_as(HOSTILE, 2)
    person = Reviewer(out, "d8")
    person.do(SetIgnoredRegions(value=[[200, 0, 320, 60]]))
    person.tracks(Reject, 2)
    person.confirm(0, ([200, 100, 240, 130], HOSTILE), ([100, 100, 140, 130], HOSTILE))
    page = opened(browser, person.publish().report, 390)

    assert cells(page, "#taxa")[0] == [HOSTILE, "3", "4", "3", "1"]
    assert [row[1:] for row in cells(page, "#campaign") if row[0] == HOSTILE] == [
        ["1", DASH, DASH, DASH],
        [DASH, DASH, DASH, "1.5"],
    ]
    assert page.locator("#charts img").count() == 3
    assert "rejected 1 track, drew 2 boxes" in page.locator("#review").inner_text()
    methods = page.locator("#methods").inner_text()
    assert "9 deployments at 8 sites, with a soak time of 1 s" in methods
    assert "Of the 3 fish confirmed in 1 frame, the detector had found 1, and it had made 1 false" in methods
    frame = from_jpeg((out / "maxn" / "d8+0.jpg").read_bytes()).astype(int)
    assert frame[42, 92, 0] - frame[42, 92, 2] > 40  # the cross on the rejected box
    assert frame[30:55, 260:310].mean() < 0.6 * frame[65:90, 260:310].mean()  # the region
    for media, width in ("screen", 390), ("print", 670):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        edges = (
            "[...document.querySelectorAll('td, th, img')].map(each => each.getBoundingClientRect().right)"
        )
        assert max(page.evaluate(edges)) <= width


def test_a_report_with_a_line_leads_with_the_run(browser, finder, card, out, monkeypatch):
    monkeypatch.setattr(incremental, "MAX_DETAILED", 0)
    for day in 14, 19:
        moving_squares(card / f"202506{day}_093000.mp4", range(8, 22), seed=day)
    page = opened(browser, shoalwatch.analyse(card, out, line=MIDDLE, upstream="left").report, 390)
    assert page.locator("section").first.locator("dd.large").inner_text() == "2"
    assert cells(page, "table.days")[:2] == [
        ["14 Jun 2025", "2", "1", "1", "2.8 s"],
        ["15 Jun 2025", DASH, DASH, DASH, "not filmed"],
    ]
    assert page.locator(".run img").count() == 4


def test_evaluation_page_shows_the_mistakes(browser, simulated_labels, tmp_path, out):
    coco = json.loads(simulated_labels.read_text())
    coco["annotations"][0]["bbox"] = [2, 2, 40, 30]  # a fish that is not there, and one that has no label
    faulty = simulated_labels.with_name("faulty.json")
    faulty.write_text(json.dumps(coco))
    scores = shoalwatch.evaluate(faulty, out, model="fast")
    page = opened(browser, out / "evaluation.html")
    assert f"{100 * scores.mean_ap50:.1f}" in page.locator("#sources").inner_text()
    assert all(section.locator("img").count() for section in page.locator(".mistakes").all())
    assert json.loads((out / "scores.json").read_text())["mean_ap50"] == scores.mean_ap50 > 0.7
