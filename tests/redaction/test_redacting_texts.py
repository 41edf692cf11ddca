import json
import pickle
import random
import unicodedata
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lettertag
from lettertag import LettertagError, Redactor, redact, restore

LETTER = (
    "Dear Maria Lindqvist, your order no. 77-30418 goes to 14 Harbour Road, Leeds LS1 4AP on "
    "3 May 2021. It costs $1,249.50, as section 12.3 says. Write to help@example.org."
)
GERMAN = "Das ist nicht die Sprache, mit der sich Herr Zorblax auskennt, und es wird auch nicht so."


def test_personal_data_goes_and_prices_dates_and_sections_stay():
    assert redact(LETTER) == (
        "Dear [PERSON], your order no. [ID] goes to [ADDRESS] on "
        "3 May 2021. It costs $1,249.50, as section 12.3 says. Write to [EMAIL]."
    )


def test_more_can_be_hidden(file):
    text = "Microsoft paid for Kestrel, which has the tag #a7, in Paris on 3 May 2021."
    rules = {"terms": {"PROJECT": file("p.txt", "kestrel")}, "patterns": {"TAG": r"#a\d"}}
    hidden = redact(text, hide="org,GPE,DATE", **rules)
    assert hidden == "[ORG] paid for [PROJECT], which has the tag [TAG], in [LOC] on [DATE]."
    with pytest.raises(LettertagError, match="no label ORGS"):
        redact(text, hide=["ORGS"])


def test_matches_that_overlap_leave_nothing_of_either():
    hidden = redact("a red fox den", style="mask", patterns={"A": "red fox", "B": "fox den"})
    assert hidden == "a " + "█" * 11


def test_a_users_model_adds_its_spans(model):
    text = "Ada Lovelace sailed to Oslo."
    assert "Oslo" in redact(text)
    assert redact(text, model=model, style="mask") == "████████████ sailed to ████."
    assert "Oslo" in redact(text, model=model, hide="PER")
    with pytest.raises(LettertagError, match="model of spans"):
        redact(text, model="en-pos")


def test_a_word_goes_if_its_probability_passes_the_threshold():
    words = "The Bill went to Summer , and Rose sold Jordan a Mercedes at 10 .".split()
    tagger = lettertag.load("en-pii")
    kept = ("O", "-ORG", "-LOC", "-DATE")
    is_hidden = [not state.endswith(kept) for state in tagger.config.states]
    chances = tagger.decoder.marginals([words])[:, is_hidden].sum(axis=1)
    shown = set()
    for threshold in 0.003, 0.03, 0.3, 0.9:
        hidden = redact(" ".join(words), style="mask", threshold=threshold)
        at = 0
        for word, chance in zip(words, chances, strict=True):
            assert not word.isalnum() or (hidden[at] == "█") == (chance >= threshold)
            at += len(word) + 1
        shown.add(hidden)
    assert len(shown) > 1


def test_other_mentions_go_too_but_only_in_the_same_document():
    later = "The Baker is open. The baker_notes table is long, so ask the baker for a roll."
    first, second = Redactor().redact_many([f"Dr. Helen Baker wrote this. {later}", later])
    assert first.text == (
        "Dr. [PERSON] wrote this. The [PERSON] is open. The [PERSON]_notes table is long, so "
        "ask the baker for a roll."
    )
    assert second.text == redact(later)
    assert "baker_notes" in second.text


def test_stand_ins_are_numbered_by_person_and_can_be_undone():
    text = "Ada Lovelace met Charles Babbage. Then Lovelace wrote to Babbage about [PERSON_1]."
    result = Redactor(style="number").redact(text)
    assert result.text.startswith("[PERSON_2] met [PERSON_3]. Then [PERSON_2] wrote to [PERSON_3]")
    assert restore(result.text, result.key) == text
    assert restore("Ask PERSON_3, not [PERSON_30].", result.key) == (
        "Ask Charles Babbage, not [PERSON_30]."
    )
    assert "Lovelace" not in repr(result)
    assert Redactor().redact(text).key == {}


PARTS = [
    *LETTER.split(", "),
    *"<b> </b> <a href='x> <!-- --> \n \r\n > &amp; é \ud800 \0 </a><a> \" \\n \\u003c".split(" "),
]


@given(st.lists(st.sampled_from([*PARTS, " ", "Ada Lovelace", "[ID_1]"]), max_size=12))
def test_a_mask_keeps_every_other_character_and_a_key_restores_all(parts):
    masked = redact(text := "".join(parts), style="mask")
    assert all(new in (old, "█") for old, new in zip(text, masked, strict=True))
    assert masked.count("\n") == text.count("\n")
    numbered = Redactor(style="number").redact(text)
    assert restore(numbered.text, numbered.key) == text


def test_a_text_gets_the_same_alone_in_a_batch_and_from_a_copy():
    rng, redactor = random.Random(0), Redactor(style="number", threads=2)
    texts = [" ".join(rng.sample(LETTER.split(), rng.randrange(30))) for _ in range(3000)]
    texts.append("Ada Lovelace and " * 3000)
    together = list(pickle.loads(pickle.dumps(redactor)).redact_many(texts))
    assert together[::50] == list(map(redactor.redact, texts[::50]))
    assert "Ada" not in together[-1].text


@pytest.mark.parametrize(
    "name",
    ["Zoë Lindqvist", unicodedata.normalize("NFD", "Zoë Lindqvist"), "Zo&euml; Lindqvist"],
)
def test_a_name_goes_however_it_is_spelt(name):
    assert redact(f"Please thank {name} today.") == "Please thank [PERSON] today."


def test_a_string_in_a_log_is_read_through_its_escapes():
    record = {"note": 'Regards,\nTom Baker\nZoë Müller said "no"\tada@example.org'}
    hidden = json.loads(redact(f"INFO {json.dumps(record)}").removeprefix("INFO "))
    assert hidden == {"note": 'Regards,\n[PERSON]\n[PERSON] said "no"\t[EMAIL]'}
    assert "ancy" not in redact(r'Nancy Drew opened "C:\Users\nancy".')


def test_neighbouring_elements_are_read_apart():
    hidden = redact("<row><name>Tom Baker</name><state>open</state></row>")
    assert hidden == "<row><name>[PERSON]</name><state>open</state></row>"


def test_an_address_is_read_across_its_lines():
    text = "Send it to:\r\n\r\n742 Elm Street\r\nApt. 4\r\nDayton, OH 45402\r\n\r\nThanks a lot."
    assert redact(text) == "Send it to:\r\n\r\n[ADDRESS]\r\n\r\nThanks a lot."


def test_a_page_is_read_everywhere_and_keeps_its_tags():
    page = """<html><head><meta name="author" content="Maria Lindqvist">
<script>var user = {"name":"Pedro Alvarez","account":"GB-20481937"};</script></head>
<body class="main"><!-- checked by Olga Petrova --><p>Hello <b>Ada</b> Lovelace, from
<a href="mailto:cb@example.org" title='Charles Babbage'>me</a> <grace@example.org>
<img src="/img/lovelace.png" alt="a boat"></p></body></html>"""

    def tags(html):
        parser, found = HTMLParser(), []
        parser.handle_starttag = lambda tag, given: found.append((tag, [name for name, _ in given]))
        parser.handle_endtag = found.append
        parser.feed(html)
        return [tag for tag in found if "@" not in tag[0]]

    hidden = redact(page)
    values = "Maria Lindqvist Pedro Alvarez 20481937 Olga Petrova Ada Lovelace Babbage @ lovelace"
    assert [value for value in values.split() if value in hidden] == []
    assert tags(hidden) == tags(page)
    assert 'class="main"' in hidden
    assert 'alt="a boat"' in hidden


def test_another_language_is_refused_without_being_quoted():
    for attempt in lambda: redact(GERMAN), lambda: list(Redactor().redact_many(["Hi.", GERMAN])):
        with pytest.raises(LettertagError, match="not in the model's language") as refusal:
            attempt()
        assert "Zorblax" not in str(refusal.value)


def test_a_text_on_which_a_pattern_is_too_slow_is_refused_alone():
    good, slow = Redactor(patterns={"X": "(x|xx)+$(?<=y)"}).attempt([["Fine."], ["x" * 60]])
    assert good.text == "Fine."
    assert isinstance(slow, LettertagError)
