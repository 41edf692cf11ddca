import json

import httpx
import pytest

TEXT = "Barack Obama flew to Paris."
LABELS = '<Label value="PER"/><Label value="LOC"/>'
FOUND = [("Barack Obama", "PER"), ("Paris", "LOC")]


def config(value="$text", labels=LABELS, control=""):
    return (
        f'<View><Labels name="label" toName="text" {control}>{labels}</Labels>'
        f'<Text name="text" value="{value}"/></View>'
    )


def predict(server, tasks, label_config):
    body = json.dumps({"tasks": tasks, "label_config": label_config})
    return httpx.post(f"{server}/predict", content=body, timeout=120).json()["results"]


def found(prediction, shown=TEXT):
    values = [region["value"] for region in prediction["result"]]
    return [(shown[value["start"] : value["end"]], *value["labels"]) for value in values]


@pytest.mark.parametrize(
    ("value", "data", "shown"),
    [
        ("$doc.body", {"doc": {"body": TEXT}}, TEXT),
        ("$doc.body", {"doc.body": TEXT, "doc": {"body": ""}}, TEXT),
        ("$texts[1]", {"texts": ["", TEXT]}, TEXT),
        ("$a.b[0][0].c", {"a": {"b": [[{"c": TEXT}]]}}, TEXT),
        ("$texts.0", {"texts": [TEXT]}, TEXT),
        ("$e-mail", {"e-mail": TEXT}, TEXT),
        ("$n) and then $text", {"n": 1, "text": TEXT}, f"1) and then {TEXT}"),
        ("$text", {"text": ["Well", f" {TEXT}"]}, f"Well, {TEXT}"),
    ],
)
def test_offsets_fit_the_text_that_label_studio_shows(server, value, data, shown):
    (prediction,) = predict(server, [{"data": data}], config(value))
    assert found(prediction, shown)[-2:] == FOUND


def test_each_task_may_bring_its_own_labels(server):
    offers = [
        [{"value": "Person", "alias": "P"}, {"value": "Where", "predicted_values": "GPE"}],
        [{"value": "person"}, None, {"value": 1}],
        None,
    ]
    tasks = [{"data": {"text": TEXT, "options": options}} for options in offers]
    dynamic = config(labels="", control='value="$options"')
    assert list(map(found, predict(server, tasks, dynamic))) == [
        [("Barack Obama", "P"), ("Paris", "Where")],
        [("Barack Obama", "person")],
        [],
    ]
    mixed = config(labels='<Label value="LOC"/>', control='value="$options"')
    assert found(predict(server, tasks, mixed)[1]) == [("Barack Obama", "person"), FOUND[1]]


def test_every_text_and_set_of_labels_is_filled_in(server):
    several = f"""<View><Text name="a" value="$texts[0]"/><Text name="b" value="$texts[1]"/>
    <Text name="far" value="$texts[0]" valueType="url"/>
    <Labels name="x" toName="far">{LABELS}</Labels>
    <Labels name="who" toName="a,b"><Label value="PER"/></Labels>
    <Labels name="any" toName="b">{LABELS}</Labels></View>"""
    (prediction,) = predict(server, [{"data": {"texts": [TEXT, TEXT]}}], several)
    assert [(r["id"], r["from_name"], r["to_name"]) for r in prediction["result"]] == [
        ("0", "who", "a"),
        ("1", "who", "b"),
        ("2", "any", "b"),
    ]


def test_a_bad_or_empty_task_costs_only_itself_and_is_least_sure(server):
    texts = [None, {}, "", "it rained", "\ud800", "a" * 10_000_001]
    tasks = [None, {}, {"data": []}, *({"data": {"text": text}} for text in [*texts, TEXT])]
    *others, last = predict(server, tasks, config())
    assert [(other["result"], other["score"]) for other in others] == [([], 0)] * 9
    assert found(last) == FOUND
    assert last["score"] == min(region["score"] for region in last["result"]) > 0


def test_a_whole_project_at_once(server):
    earlier = {"annotations": [], "predictions": [{"result": [{"value": {"text": "x" * 2000}}]}]}
    texts = [" " * (number % 50) + TEXT + " " * 2000 for number in range(5000)]
    predictions = predict(server, [{"data": {"text": t}} | earlier for t in texts], config())
    assert [found(*pair) for pair in zip(predictions, texts, strict=True)] == [FOUND] * 5000
    assert predict(server, [], config()) == []


def test_a_large_batch_is_refused_like_a_small_one(server, connect):
    body = {"tasks": [{"data": {"text": " " * 300_000}}], "label_config": "<View/>"}
    assert httpx.post(f"{server}/predict", json=body).status_code == 422
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 250000001\r\n\r\n"
    assert connect(server, head).recv(12) == b"HTTP/1.1 413"
