"""The built-in models. Their cards have their sources, scores and weak spots."""

from typing import NamedTuple


class Entry(NamedTuple):
    gives: str
    labels: list[str]
    languages: tuple[str, ...] = ("English",)
    licence: str = "CC BY-SA 4.0"


DEFAULT_MODEL, PII_MODEL, MULTILINGUAL_MODEL = "en-ner", "en-pii", "multi-ner"
MULTILINGUAL_CODES = {
    "Croatian": "hr hrv",
    "Danish": "da dan",
    "Dutch": "nl nld dut",
    "Finnish": "fi fin",
    "French": "fr fra fre",
    "German": "de deu ger",
    "Italian": "it ita",
    "Norwegian": "no nor nb nob nn nno",
    "Portuguese": "pt por",
    "Russian": "ru rus",
    "Slovak": "sk slk slo",
    "Spanish": "es spa",
    "Swedish": "sv swe",
}
"""The languages of that model, as `text.languages` names them, with their codes in ISO 639."""
BUILT_IN = {
    DEFAULT_MODEL: Entry(
        "entities of 18 types, and the default",
        """CARDINAL DATE EVENT FAC GPE LANGUAGE LAW LOC MONEY NORP ORDINAL ORG PERCENT PERSON
        PRODUCT QUANTITY TIME WORK_OF_ART""".split(),
    ),
    "en-pos": Entry(
        "universal parts of speech",
        "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split(),
    ),
    PII_MODEL: Entry(
        "personal data, for `lettertag redact`",
        "ADDRESS CARD DATE EMAIL IBAN ID IP LOC ORG PERSON PHONE URL USERNAME".split(),
    ),
    "en-bio": Entry(
        "biomedical entities, with nested ones",
        "ANATOMY CELL CHEMICAL DISEASE GENE SPECIES".split(),
    ),
    MULTILINGUAL_MODEL: Entry(
        "people, organisations and places, with no need to name the language",
        ["LOC", "ORG", "PER"],
        tuple(MULTILINGUAL_CODES),
    ),
}
