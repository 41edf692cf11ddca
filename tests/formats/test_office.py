import json

import docx
import pytest
from docx.oxml import parse_xml
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from lettertag import LettertagError, read

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def pdf(path, *pages):
    """A page is a text, or None for a picture."""
    with PdfPages(path) as pages_of_file:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text) if text else figure.figimage([[0, 1], [1, 0]])
            pages_of_file.savefig(figure)
    return path


def test_the_pages_of_a_pdf(tmp_path):
    (document,) = corpus = read(
        pdf(tmp_path / "a", "Ada wrote to\nCharles Bab-\nbage.", None, "Bye.")
    )
    assert document.text == "Ada wrote to\nCharles Bab-\nbage.\f\fBye."
    assert "page 2" in "".join(corpus.notes.lines(5))


def test_a_pdf_with_no_text_is_refused(tmp_path, file):
    with pytest.raises(LettertagError, match="OCR"):
        list(read(pdf(tmp_path / "a.pdf", None)))
    with pytest.raises(LettertagError, match="cannot open this PDF"):
        list(read(file("b.pdf", b"%PDF-1.7 and no more")))


def test_all_that_a_word_file_shows(tmp_path):
    word = docx.Document()
    paragraph = word.add_paragraph("Ada ")
    paragraph.paragraph_format.tab_stops.add_tab_stop(1000)
    paragraph.add_run("Love").bold = True
    for change in (
        "<w:ins {}><w:r><w:t>lace</w:t></w:r></w:ins>",
        "<w:del {}><w:r><w:delText>ly</w:delText></w:r></w:del>",
    ):
        paragraph._p.append(parse_xml(change.format(NAMESPACE)))
    for cell, text in zip(word.add_table(1, 2).rows[0].cells, ["Oslo", "a\tb"], strict=True):
        cell.text = text
    word.sections[0].header.paragraphs[0].text = "From IBM"
    word.save(tmp_path / "a")
    (document,) = read(tmp_path / "a")
    assert document.text == "Ada Lovelace\n\nOslo\n\na\tb\n\nFrom IBM"


def test_a_folder_of_documents(cli, tmp_path, monkeypatch):
    pdf(tmp_path / "a.pdf", "We left Paris.")
    (tmp_path / "b.txt").write_text("Hello.")
    first, _ = map(json.loads, cli("tag", tmp_path)[1].splitlines())
    assert [first["text"][span["start"] : span["end"]] for span in first["spans"]] == ["Paris"]
    monkeypatch.setattr("lettertag.formats.folders.find_spec", lambda _: None)
    status, out, said = cli("tag", tmp_path)
    assert (status, len(out.splitlines()), "[documents]" in said, "a.pdf" in said) == (
        0,
        1,
        True,
        True,
    )
