"""The built-in models. Their cards have their sources, scores and weak spots."""

from typing import NamedTuple


class Entry(NamedTuple):
    gives: str
    labels: list[str]
    languages: tuple[str, ...] = ("English",)
    licence: str = "CC BY-SA 4.0"


DEFAULT_MODEL, PII_MODEL = "en-ner", "en-pii"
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
}
