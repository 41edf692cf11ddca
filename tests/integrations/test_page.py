import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lettertag.runtime.folder import seal
from lettertag.runtime.model import Model

TEXT = "👩‍👩‍👧 <img src=x> Barack Obama flew to Paris on Monday."


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def test_typing_filtering_and_downloading_by_keyboard_on_a_phone(browser, server):
    page = browser.new_page(viewport={"width": 340, "height": 700}, color_scheme="dark")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(server)
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(TEXT)
    marked = page.locator("mark > span")
    expect(marked).to_have_text(["Barack Obama", "Paris", "Monday"])
    page.get_by_label("GPE").press("Space")
    expect(marked).to_have_text(["Barack Obama", "Monday"])
    with page.expect_download() as download:
        page.get_by_text("Download").press("Enter")
    saved = json.loads(download.value.path().read_text("utf-8"))
    assert [TEXT[s["start"] : s["end"]] for s in saved["spans"]] == ["Barack Obama", "Monday"]
    page.get_by_label("Parts of speech").press("Space")
    expect(page.locator("ruby", has_text="flew")).to_have_text("flewVERB")
    page.get_by_role("slider").press("End")
    expect(marked).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert all(url.startswith((server, "blob:")) for url in fetched)


def test_a_token_a_dropped_file_and_markup_in_a_label(browser, serving, tmp_path):
    Model("en-ner").copy_to(copy := tmp_path / "copy")
    config = (copy / "config.json").read_text().replace("-PERSON", "-<img src=x>")
    (copy / "config.json").write_text(config)
    seal(copy)
    with serving("-m", copy, LETTERTAG_TOKEN="sesame") as (address, _):
        page = browser.new_page()
        page.goto(address)
        page.get_by_label("Token").fill("sesame")
        files = page.evaluate_handle(
            """text => { const data = new DataTransfer();
            data.items.add(new File(["\\ufeff" + text], "a.txt")); return data; }""",
            TEXT,
        )
        page.dispatch_event("textarea", "drop", {"dataTransfer": files})
        expect(page.locator("mark").first).to_contain_text("Barack Obama<img src=x>")
        expect(page.locator("textarea")).to_have_value(TEXT)
        assert not page.locator("img").count()
