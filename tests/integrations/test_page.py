import json
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from lettertag.runtime.folder import seal
from lettertag.runtime.model import Model

TEXT = "👩‍👩‍👧 <img src=x> Barack Obama flew to Paris on Monday."
ADA = "Ada Lovelace wrote to Charles Babbage from London."
expect.set_options(timeout=30_000)


@pytest.fixture
def page(tab, server):
    tab.goto(server)
    wait_until_current(tab)
    return tab


def wait_until_current(page):
    expect(page.get_by_role("status")).to_contain_text("Up to date")


def write(page, text):
    page.locator("textarea").fill(text)
    wait_until_current(page)


def open_file(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").press("Enter")
    return json.loads(download.value.path().read_text("utf-8"))


def expect_failure(page, words):
    """The message is in sight, outlasts the slider, and leaves no old result to see or save."""
    expect(page.get_by_role("status")).to_contain_text(words)
    page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_role("status")).to_contain_text(words)
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(page.locator("mark")).to_have_count(0)
    expect(page.get_by_role("button", name="Download")).to_be_disabled()


def test_a_span_says_what_found_it(tab, serving):
    with serving("--model", "en-ner", "--detect", "email") as (address, _):
        tab.goto(address)
        write(tab, "Barack Obama is at president@example.org.")
        expect(tab.get_by_title("Found by the model")).to_contain_text("Barack Obama")
        expect(tab.get_by_title("Found by a rule (detector)")).to_contain_text("president@")


def test_typing_filtering_and_downloading_by_keyboard_on_a_phone(tab, server):
    page, fetched = tab, []
    page.set_viewport_size({"width": 340, "height": 700})
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(server)
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(TEXT)
    marked = page.locator("mark > span")
    expect(marked).to_have_text(["Barack Obama", "Paris", "Monday"])
    page.get_by_label("GPE").press("Space")
    expect(marked).to_have_text(["Barack Obama", "Monday"])
    saved = downloaded(page)
    assert [TEXT[s["start"] : s["end"]] for s in saved["spans"]] == ["Barack Obama", "Monday"]
    page.get_by_label("Parts of speech").press("Space")
    expect(page.locator("ruby", has_text="flew")).to_have_text("flewVERB")
    expect(page.locator("#filters label")).to_have_text(["DATE 1", "GPE 1", "PERSON 1"])
    page.get_by_role("slider").press("End")
    expect(marked).to_have_count(0)
    expect(page.locator("#filters label")).to_have_text(["DATE 0", "GPE 0", "PERSON 0"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert all(url.startswith((server, "blob:")) for url in fetched)


def test_a_token_a_dropped_file_and_markup_in_a_label(tab, serving, tmp_path):
    Model("en-ner").copy_to(copy := tmp_path / "copy")
    config = (copy / "config.json").read_text().replace("-PERSON", "-<img src=x>")
    (copy / "config.json").write_text(config)
    seal(copy)
    with serving("-m", copy, LETTERTAG_TOKEN="sésame") as (address, _):
        page = tab
        page.goto(address)
        expect(page.get_by_role("status")).to_contain_text("needs its token")
        expect(page.get_by_label("Token")).to_be_focused()
        page.get_by_label("Token").fill("сезам")
        expect(page.get_by_role("status")).to_contain_text("token is wrong")
        page.get_by_label("Token").fill("sésame")
        files = page.evaluate_handle(
            """text => { const data = new DataTransfer();
            data.items.add(new File(["\\ufeff" + text], "a.txt")); return data; }""",
            TEXT,
        )
        page.dispatch_event("textarea", "drop", {"dataTransfer": files})
        expect(page.locator("mark").first).to_contain_text("Barack Obama<img src=x>")
        expect(page.locator("textarea")).to_have_value(TEXT)
        assert not page.locator("img").count()


def test_a_server_that_stops_and_comes_back_with_another_model(tab, serving):
    with serving("-m", "en-ner") as (address, _):
        tab.goto(address)
        wait_until_current(tab)
    tab.locator("textarea").fill(ADA)
    expect_failure(tab, "cannot be reached")
    with serving("-m", "en-pos", "--port", urlsplit(address).port):
        expect(tab.get_by_role("status")).to_have_text("Up to date: 9 words.")
        expect(tab.locator("option")).to_have_text(["en-pos"])
        expect(tab.get_by_role("alert")).to_contain_text("no longer has en-ner")


def test_a_busy_server_is_asked_again(page):
    page.route("**/tag", lambda route: route.fulfill(status=503, body="Service Unavailable"))
    page.locator("textarea").fill(ADA)
    expect_failure(page, "busy")
    page.unroute("**/tag")
    expect(page.locator("mark")).to_have_count(3)


def test_a_refusal_gives_its_reason_and_can_be_tried_again(page):
    page.route("**/tag", lambda route: route.fulfill(status=422, json={"detail": "<b>No.</b>"}))
    page.locator("textarea").fill(ADA)
    expect_failure(page, "<b>No.</b>")
    page.unroute("**/tag")
    page.get_by_role("button", name="Try again").click()
    wait_until_current(page)


def test_a_hung_request_shows_blocks_no_other_and_times_out(page):
    held = []
    page.clock.install()
    page.route(
        "**/tag", lambda r: held.append(r) if "hang" in r.request.post_data else r.fallback()
    )
    with page.expect_request("**/tag"):
        page.locator("textarea").fill("hang")
    expect(page.get_by_role("status")).to_contain_text("Tagging")
    expect(page.get_by_role("button", name="Download")).to_be_disabled()
    expect(page.locator("#result")).to_have_css("opacity", "0.35")
    write(page, ADA)
    assert downloaded(page)["text"] == ADA
    with page.expect_request("**/tag"):
        page.locator("textarea").fill("hang again")
    page.clock.fast_forward(16_000)
    expect_failure(page, "No answer came in 15 seconds")


def test_a_refused_file_is_named_in_sight_far_down_a_long_result(page):
    write(page, f"{ADA}\n" * 200)
    for size, name, content in [
        ((1200, 700), "unmarked.txt", ADA.encode("utf-16-le")),
        ((1200, 700), "big-endian.txt", "Анна в Москве".encode("utf-16-be")),
        ((340, 600), "windows.txt", "Zoë left".encode("cp1252")),
        ((340, 600), "paper.pdf", b"%PDF-1.4\n"),
    ]:
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.locator("mark").last.scroll_into_view_if_needed()
        open_file(page, name, content)
        expect(page.get_by_role("alert")).to_contain_text(f"{name} was not opened")
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_role("alert")).to_contain_text("paper.pdf was not opened")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_download_fits_a_crlf_file_that_is_opened_twice(page, encoding):
    text = f"{TEXT}\r\n\r\n{ADA}\r\n"
    page.get_by_label("Parts of speech").check()
    for _ in range(2):
        write(page, "Something else.")
        open_file(page, "a.txt", text.encode(encoding))
        expect(page.get_by_role("status")).to_have_text("Up to date: 6 of 6 spans in a.txt.")
        assert page.locator("#file").input_value() == ""
    saved = downloaded(page)
    assert saved["text"] == text
    assert [text[s["start"] : s["end"]] for s in saved["spans"]][-1] == "London"
    last = saved["sentences"][-1]
    assert (text[slice(*last["offsets"][2])], last["tags"][2]) == ("wrote", "VERB")


def test_copying_gives_the_text_alone(page):
    text = f"{ADA}\n\n" + "It goes on. " * 500 + ADA
    page.get_by_label("Parts of speech").check()
    write(page, text)
    page.get_by_role("slider").focus()
    page.locator("#result").select_text()
    page.keyboard.press("Control+C")
    assert page.evaluate("navigator.clipboard.readText()") == text


def test_words_keep_their_direction_and_labels_stay_with_them(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.get_by_label("Parts of speech").check()
    write(page, "مع Ada King\nShe said نعم شكرا\n" + f"{ADA} It cost £17 in July 1843. " * 8)

    def left(word):
        return page.locator("ruby", has_text=re.compile(f"^{word}")).first.bounding_box()["x"]

    assert left("Ada") < left("King") < left("مع")
    assert left("She") < left("said") < left("شكرا") < left("نعم")
    apart = page.locator("mark").evaluate_all(
        """marks => marks.map(mark => {
            const word = [...mark.querySelectorAll("ruby")].at(-1).getBoundingClientRect();
            return mark.querySelector("small").getBoundingClientRect().bottom > word.bottom;
        })"""
    )
    assert len(apart) > 30
    assert not any(apart)


def test_the_slider_redraws_only_the_spans_that_it_changes(page):
    page.get_by_label("Parts of speech").check()
    write(page, ADA)
    word = page.locator("ruby").first.element_handle()
    page.get_by_role("slider").press("End")
    page.get_by_role("slider").press("Home")
    assert word.evaluate("word => word.isConnected && word.closest('mark') !== null")


def test_a_reload_keeps_the_text_and_another_tab_does_not_get_it(page, server):
    open_file(page, "a.txt", b"Private.\r\nAda Lovelace left.")
    expect(page.get_by_role("status")).to_contain_text("1 span in a.txt")
    page.get_by_label("Scores").uncheck()
    page.reload()
    wait_until_current(page)
    assert downloaded(page)["text"] == "Private.\r\nAda Lovelace left."
    expect(page.locator("mark data")).to_be_hidden()
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    other = page.context.new_page()
    other.goto(server)
    wait_until_current(other)
    assert "Private" not in other.locator("textarea").input_value()


def test_a_very_long_text_is_drawn_in_steps_with_its_nested_spans(page):
    text = ("x" * 999 + "\n") * 510 + "Bank of Oslo"
    spans = [
        {"start": 510_000, "end": 510_012, "label": "ORG", "score": 0.9},
        {"start": 510_008, "end": 510_012, "label": "GPE"},
    ]
    page.route("**/tag", lambda route: route.fulfill(json={"text": text, "spans": spans}))
    write(page, "The answer is made up.")
    expect(page.get_by_role("status")).to_contain_text("The first 500,000 characters are shown")
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Up to date: 2 of 2 spans.")
    expect(page.locator("mark mark > span")).to_have_text("Oslo")
    page.get_by_label("ORG").uncheck()
    expect(page.locator("mark > span")).to_have_text(["Oslo"])
