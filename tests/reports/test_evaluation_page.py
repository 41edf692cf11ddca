import random
import re

import pytest
from playwright.sync_api import expect

from lettertag import Document, evaluate
from lettertag.reports import evaluation_page as report
from lettertag.reports.error_sentences import in_sentences
from lettertag.scoring.matching import Matched
from lettertag.scoring.mistakes import Mistake, find_mistakes


def scored(*sentences):
    """Scores for sentences written as `word/gold/predicted`, or `word` where both are O."""
    rows = [[[*word.split("/"), "O", "O"] for word in s.split()] for s in sentences]
    words, *sides = ([[word[at] for word in row] for row in rows] for at in range(3))
    return evaluate(*([Document.from_words(words, tags)] for tags in sides), quiet=True)


@pytest.fixture
def opened(tab, tmp_path):
    def open_report(scores):
        (path := tmp_path / "errors.html").write_text(report.evaluation_page(scores, "t"), "utf-8")
        tab.goto(path.as_uri())
        return tab

    return open_report


def listed(tab):
    """The gold and the predicted sentence of each error on show."""
    return tab.locator("#errors > div:visible li p").all_text_contents()


def test_from_the_weakest_label_to_its_errors_of_one_kind_by_keyboard(opened):
    tab = opened(
        scored(
            *["Ada/B-PER/B-PER left"] * 5,
            "Bo/B-PER/O slept",
            "Ada/B-PER/B-PER joined Acme/B-ORG/O in Oslo/B-LOC/B-PER",
            "Kiel/B-ORG/B-LOC won in Rome/B-LOC/B-LOC on Monday/O/B-DATE",
        )
    )
    expect(tab.locator(".weakest th")).to_have_text("ORG weakest")
    assert len(listed(tab)) == 2 * 5
    tab.get_by_role("radio", name="ORG: all errors").press("Space")
    assert len(listed(tab)) == 2 * 2
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#errors h2 > :visible")).to_have_text(["ORG:", "missed"])
    assert [" ".join(line.split()) for line in listed(tab)] == [
        "Ada PER joined Acme ORG in Oslo LOC",
        "Ada PER joined Acme in Oslo PER",
    ]
    expect(tab.locator("mark:visible")).to_have_text(["Acme ORG"])
    tab.get_by_role("radio", name="Gold LOC: predicted PER").click()
    expect(tab.locator("mark:visible")).to_have_text(["Oslo LOC", "Oslo PER"])


def test_every_count_lists_that_many_errors(opened):
    draw = random.Random(0).choice
    tags = ["O", "O", "O", "B-A", "B-B", "I-B", "B-missed"]
    words = [f"w/{draw(tags)}/{draw(tags)}" for _ in range(150)]
    tab = opened(scored(*(" ".join(words[at : at + 5]) for at in range(0, 150, 5))))
    pairs = tab.get_by_role("radio").evaluate_all(
        """radios => radios.map(radio => {
            radio.click();
            const shown = [...document.querySelectorAll("li")].filter(li => li.checkVisibility());
            return [Number(radio.parentNode.textContent), shown.length];
        })"""
    )
    assert len(pairs) > 30
    assert [stated for stated, _ in pairs] == [shown for _, shown in pairs]


def test_on_a_phone_a_chosen_list_is_in_sight_from_its_start(opened):
    tab = opened(scored(*["a/B-A/O b/B-B/O"] * 100))
    tab.set_viewport_size({"width": 340, "height": 700})
    # A list that has just been shown is held at its start for a moment.
    tab.evaluate("Promise.all(document.getAnimations().map(animation => animation.finished))")
    tab.locator("li").nth(50).scroll_into_view_if_needed()
    expect(tab.locator("#errors h2")).not_to_be_in_viewport()
    tab.locator("#labels").get_by_text("A", exact=True).click()
    expect(tab.locator("#errors h2")).to_be_in_viewport()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 340


def test_a_common_error_does_not_crowd_out_a_rare_one(opened, monkeypatch):
    monkeypatch.setattr(report, "_MOST_SHOWN", 12)
    tab = opened(scored(*(f"{n}/B-A/O" for n in range(100)), "late/B-B/O", "last/B-B/O"))
    expect(tab.locator("summary").first).to_contain_text("100 errors; showing 10")
    expected = [*(f"{n} A" for n in range(0, 100, 10)), "late B", "last B"]
    expect(tab.locator("mark")).to_have_text(expected)


def test_labels_left_out_of_the_confusion_table_keep_their_errors(opened, monkeypatch):
    monkeypatch.setattr(report, "_MOST_TABLE_LABELS", 2)
    tab = opened(scored("a/NN/VB b/VB/NN c/JJ/NN"))
    expect(tab.get_by_text("leaves out 1 of the labels")).to_be_visible()
    tab.get_by_role("radio", name="JJ: all errors").click()
    expect(tab.locator("mark:visible")).to_have_text(["c JJ", "c NN"])


def test_no_label_is_the_weakest_of_a_perfect_model():
    page = report.evaluation_page(scored("Ada/B-PER/B-PER"), "t")
    assert "No errors" in page
    assert "<em>weakest" not in page


def bracketed(html):
    html = re.sub(r"\s<small>(.*?)</small>", r":\1", html)
    return re.sub("<.*?>", "[", re.sub("</.*?>", "]", html))


def test_a_long_sentence_is_cut_between_words_with_an_ellipsis():
    scores = scored("before", "one two three four/B-A/O five six seven", "after")
    [whole], [cut] = (in_sentences(find_mistakes(scores), reach) for reach in (99, 8))
    assert bracketed(whole.gold) == "one two three [four:A] five six seven"
    assert bracketed(cut.gold) == "… three [four:A] five …"


def test_nested_and_crossing_spans_all_have_their_labels():
    document = Document.from_words([["a", "b", "c", "d"]])
    matched = Matched(document, [(2, 3, "IN")], [(0, 5, "OUT")], [(0, 3, "X"), (2, 7, "Y")])
    [shown] = in_sentences([Mistake("wrong boundary", matched, (0, 5, "OUT"), matched.wrong)], 99)
    assert bracketed(shown.gold) == "[a [b:IN] c:OUT] d"
    assert bracketed(shown.predicted) == "[a [[b:IN]]:X][ c d:Y]"
