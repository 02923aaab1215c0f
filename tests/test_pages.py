"""The pages, in a real browser."""

import json

import pytest
from support import squares_clip

import shoalwatch

HOSTILE = "<img src=x onerror=alert(1)>"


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


@pytest.mark.parametrize("width", [1200, 390])
def test_report(browser, finder, card, out, tmp_path, width):
    squares_clip(card / "GX010001.MP4", [0, 2])
    squares_clip(card / "GX030001.MP4", [3, 1])
    squares_clip(card / f"{HOSTILE}.mp4", [0])
    (card / "broken.mp4").touch()
    (tmp_path / "sheet.csv").write_text(f"file,site\nGX010001.MP4,at {HOSTILE}\n")
    page = opened(browser, shoalwatch.analyse(card, out, deployments=tmp_path / "sheet.csv").report, width)

    rows = [row.locator("td").all_text_contents() for row in page.locator("#summary tr").all()[1:]]
    assert [[cell.strip() for cell in (row[0], row[2], row[-1])] for row in rows] == [
        ["GX010001", "3", "partial"],
        [HOSTILE, "0", "complete"],
        ["broken", "", "unreadable"],
    ]
    first = page.locator("section.deployment").first
    assert "frame 0 of GX030001.MP4" in first.inner_text()
    assert HOSTILE in first.inner_text()
    assert [first.locator(part).count() for part in (".frame img", "svg .gap", ".gallery img")] == [1, 1, 5]
    assert "broken.mp4: the file is empty" in page.locator(".problems").inner_text()
    assert [row.inner_text().split()[-1] for row in page.locator("#campaign tr").all()] == [
        "fish",
        "3",
        "0",
        "\N{EN DASH}",
    ]
    assert page.locator("#campaign svg rect").count() == 2
    assert "5 frames a second" in page.locator("#methods").inner_text()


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
