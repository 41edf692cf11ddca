"""Files that hold no plain text, whatever encoding they are read in."""

import re

_SAVE_AS_TEXT = "Save it as plain text"
_SAVE_AS_XLSX = "Save it as CSV, or as .xlsx with no password"
_ZIP, _OLD_OFFICE = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_BY_START: dict[bytes | tuple[bytes, ...], str] = {
    b"%PDF-": "a PDF. Take its text out first, for example with pdftotext",
    b"{\\rtf": f"a document in RTF. {_SAVE_AS_TEXT}",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"): "an image. Take its text out first",
    (b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"BZh91AY"): "compressed. Unpack it",
    _ZIP: "a zip archive. Unpack it",
    _OLD_OFFICE: f"an Office file. {_SAVE_AS_TEXT} or CSV",
}
_BY_SUFFIX = {
    (".docx", ".doc", ".odt", ".pages"): f"a word processor's document. {_SAVE_AS_TEXT}",
    (".pptx", ".ppt", ".odp", ".epub"): f"a presentation or a book. {_SAVE_AS_TEXT}",
    (".xlsx", ".xls", ".xlsb", ".ods", ".numbers"): f"another kind of workbook. {_SAVE_AS_XLSX}",
}
_CONTROL = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")


def other_kind(start: bytes, suffix: str) -> str | None:
    """What the file is and what to do about it, if its first bytes tell."""
    if start[257:262] == b"ustar" and b"\0" in start[:257]:
        return "this is a tar archive. Unpack it."
    if start.startswith((_ZIP, _OLD_OFFICE)):
        for suffixes, kind in _BY_SUFFIX.items():
            if suffix in suffixes:
                return f"this is {kind}."
    return next(
        (f"this is {kind}." for at, kind in _BY_START.items() if start.startswith(at)), None
    )


def not_text(beginning: str) -> str | None:
    """Why these decoded characters are no text, if they are not."""
    if beginning.count("\0") > len(beginning) / 4:
        return "this is not utf-8 text. State the file's encoding, as in --encoding utf-16-le."
    if len(_CONTROL.findall(beginning)) > max(len(beginning) / 16, 8):
        return "this is not text, or its encoding is not the one given by --encoding. Check it."
    return None
