import shutil
import sys
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

import lettertag
from lettertag.integrations.spark import add_spans, redact_columns
from lettertag.limits import MAX_DOCUMENT_CHARS


@pytest.fixture(scope="module")
def spark():
    if not shutil.which("java"):
        pytest.skip("no Java on the PATH")
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with builder.config("spark.ui.enabled", False).getOrCreate() as session:
            yield session


def as_rows(document):
    return [tuple(span.to_dict().values()) for span in document.spans]


def test_two_executors_give_the_librarys_spans(spark, model, example, tmp_path):
    texts = [None, "", "😀 We left Oslo.", *(doc.text for doc in lettertag.read(example))]
    frame = spark.createDataFrame(list(enumerate(texts)), "id int, body string").repartition(4)
    tagged = add_spans(frame, "body", model=shutil.copytree(model, tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")  # The executors must have a copy of their own.
    rows = sorted(add_spans(tagged, "body", model=model, output="again").collect())
    expected = list(map(as_rows, lettertag.load(model).tag_many(texts[1:])))
    assert [row.body for row in rows] == texts
    assert [row.spans for row in rows] == [row.again for row in rows] == [None, *expected]
    for column, output in ("id", "x"), ("body", "SPANS"):
        with pytest.raises(lettertag.LettertagError, match="column"):
            add_spans(tagged, column, output=output)


def test_rules_reach_the_executors_and_a_slow_pattern_costs_its_row(spark, file):
    texts, path = ["Ada Lovelace took aspirin.", "x" * 60], file("drugs.txt", "aspirin")
    frame = spark.createDataFrame(list(enumerate(texts)), "id int, text string")
    tagged = add_spans(frame, errors="why", terms={"DRUG": path}, patterns={"X": "(x|xx)+$(?<=y)"})
    path.unlink()
    good, slow = sorted(tagged.collect())
    assert [(span.label, span.rule) for span in good.spans] == [("PERSON", None), ("DRUG", "term")]
    assert slow.spans is None
    assert "The pattern for X" in slow.why


def found(spans):
    return spans and [span.text for span in spans]


def test_columns_of_any_name_and_type_are_kept(spark):
    frame = spark.sql(r"""
        select 1 `a.b`, 2 id, 3 id, 4 ID, 'We left Oslo.' `the ``text``.`, null nothing,
            named_struct('x.y', 5, 'x.y', 6, 'body', 'We left Paris.') letter,
            map(array(7), interval 1 day) odd""")
    tagged = add_spans(frame, "the `text`.", output="my.`spans`")
    assert tagged.schema.fields[:-1] == frame.schema.fields
    tagged = add_spans(tagged, "LETTER.Body", output="nested")
    assert tagged.columns[-2:] == ["my.`spans`", "nested"]
    (row,) = tagged.drop("odd").collect()
    assert row[:-2] == (1, 2, 3, 4, "We left Oslo.", None, (5, 6, "We left Paris."))
    assert list(map(found, row[-2:])) == [["Oslo"], ["Paris"]]


def test_a_repeated_text_column_is_refused_unless_told_apart(spark):
    left, right = (spark.sql(f"select 'We left {city}.' text") for city in ("Oslo", "Paris"))
    joined = left.alias("l").crossJoin(right.alias("r"))
    with pytest.raises(lettertag.LettertagError, match="Several columns"):
        add_spans(joined)
    for column in "nope", "*", "l.text.deeper", "`":
        with pytest.raises(lettertag.LettertagError, match="no column of strings"):
            add_spans(joined, column)
    tagged = add_spans(add_spans(joined, "l.text"), right.text, output="other")
    (row,) = tagged.select("r.text", "spans", "other").collect()
    assert (row.text, found(row.spans), found(row.other)) == ("We left Paris.", ["Oslo"], ["Paris"])


def test_a_bad_text_costs_only_its_row(spark):
    cases = f"""case id when 0 then repeat('x', {MAX_DOCUMENT_CHARS + 1})
        when 1 then string(unhex('4fe9')) when 2 then 'We left Oslo.' when 3 then '' end"""
    frame = spark.range(0, 5, 1, 1).selectExpr(f"{cases} text")
    tagged = add_spans(frame, errors="why")
    assert tagged.columns == ["text", "spans", "why"]
    spans, errors = zip(*tagged.drop("text").collect(), strict=True)
    assert list(map(found, spans)) == [None, None, ["Oslo"], [], None]
    assert ("limit" in errors[0], "UTF-8" in errors[1], errors[2:]) == (True, True, (None,) * 3)
    with pytest.raises(lettertag.LettertagError, match="'Spans' already"):
        add_spans(frame, output="Spans", errors="spans")


def test_a_later_filter_does_not_tag_again(spark, capsys):
    tagged = add_spans(spark.range(2).selectExpr("string(id) text"), errors="why")
    tagged.filter("size(spans) > 0 and why is null").selectExpr("explode(spans)").explain()
    assert capsys.readouterr().out.count("ArrowEvalPython") == 1


def test_the_docs_example(spark, capsys):
    page = (Path(__file__).parents[2] / "docs/integrations.md").read_text("utf-8")
    exec(page.partition("```py\n")[2].partition("```")[0], {"spark": spark})
    assert "London, GPE" in capsys.readouterr().out


def test_columns_are_redacted_in_place_and_a_refused_row_gets_nulls(spark, model, caplog):
    foreign = "Das ist nicht die Sprache, mit der sich das Modell auskennt, und es wird auch nicht."
    rows = [
        (1, "Ada Lovelace", "Ask Lovelace in Oslo.", "x"),
        (2, None, "", "y"),
        (3, "a", foreign, "z"),
    ]
    frame = spark.createDataFrame(rows, "id int, `who.is` string, body string, note string")
    done = redact_columns(
        frame, ["who.is", "body"], errors="why", style="number", model=model, hide="LOC"
    )
    first, second, third = sorted(done.collect())
    assert tuple(first) == (1, "[PERSON_1]", "Ask [PERSON_1] in [LOC_1].", "x", None)
    assert tuple(second) == (2, None, "", "y", None)
    assert tuple(third)[:4] == (3, None, None, "z")
    assert "language" in third.why
    assert "Not redacted: the columns 'note'." in caplog.text
