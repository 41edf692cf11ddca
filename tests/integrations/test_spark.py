import shutil
import sys
from pathlib import Path

import pytest
from msgspec.structs import astuple
from pyspark.sql import SparkSession

import lettertag
from lettertag.integrations.spark import add_spans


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


def test_two_executors_give_the_librarys_spans(spark, model, example, tmp_path):
    texts = [None, "", "😀 We left Oslo.", *(doc.text for doc in lettertag.read(example))]
    frame = spark.createDataFrame(list(enumerate(texts)), "id int, body string").repartition(4)
    tagged = add_spans(frame, "body", model=shutil.copytree(model, tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")  # The executors must have a copy of their own.
    rows = sorted(add_spans(tagged, "body", model=model, output="again").collect())
    expected = [list(map(astuple, doc.spans)) for doc in lettertag.load(model).tag_many(texts[1:])]
    assert [row.body for row in rows] == texts
    assert [row.spans for row in rows] == [row.again for row in rows] == [None, *expected]
    for column, output in ("id", "x"), ("body", "SPANS"):
        with pytest.raises(lettertag.LettertagError, match="column"):
            add_spans(tagged, column, output=output)


def test_the_docs_example(spark, capsys):
    page = (Path(__file__).parents[2] / "docs/integrations.md").read_text("utf-8")
    exec(page.partition("```py\n")[2].partition("```")[0], {"spark": spark})
    assert "London, GPE" in capsys.readouterr().out
