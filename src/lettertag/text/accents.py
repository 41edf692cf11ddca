"""Words with their accents composed, as models and word vectors have them."""

from unicodedata import is_normalized, normalize

_LONGEST_WORD = 200  # Normalising a long run of accents takes quadratic time.


def composed(words: list[str]) -> list[str]:
    """The same list if nothing changes."""
    if is_normalized("NFC", " ".join(words)):
        return words
    return [normalize("NFC", word) if len(word) <= _LONGEST_WORD else word for word in words]
