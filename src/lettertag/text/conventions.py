"""How a corpus divides text into words. A model carries these, so that it can read raw text."""

from msgspec import Struct
from xxhash import xxh3_64_intdigest

# Scripts that put no spaces between words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
TITLES = frozenset(
    """Mr. Mrs. Ms. Dr. Prof. St. Mt. Ft. Gen. Gov. Sen. Rep. Rev. Lt. Col. Capt. Sgt. Adm.
    Maj. Messrs. Mme. Mlle. Sra. vs. v. cf. e.g. i.e.""".split()
)
_OTHER_ABBREVIATIONS = frozenset(
    """Jr. Sr. Inc. Corp. Co. Ltd. Bros. Dept. Ave. Blvd. Rd. Fig. Vol. etc. approx. ext. pp.
    Jan. Feb. Apr. Aug. Sep. Sept. Oct. Nov. Dec. Calif. Fla. bzw. usw. Nr. ca.""".split()
)


def lexicon_hash(word: str) -> int:
    return xxh3_64_intdigest(word.encode("utf-8", "surrogatepass"))


class Conventions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are close to Universal Dependencies' for English."""

    word_joiners: str = "'._&"
    """Marks that stay inside a word: `O'Neil`, `AT&T`."""
    number_joiners: str = ".,:/-_"
    """Marks that stay between digits: `1,250.75`, `12:30`."""
    sigils: str = "@#"
    """Marks that stay on the front of a word."""
    hyphen_prefixes: frozenset[str] = frozenset(
        "e co re de ex non anti pre post pro mid semi sub un multi over counter vice".split()
    )
    """These keep their hyphen even where other words are split at it."""
    clitics: frozenset[str] = frozenset(["'s", "'re", "'ve", "'ll", "'d", "'m", "n't"])
    proclitics: frozenset[str] = frozenset()
    """Split off the front of a word, as French `l'`."""
    fused: frozenset[str] = frozenset(
        ["can not", "gon na", "wan na", "got ta", "did nt", "does nt", "is nt", "was nt", "that s"]
    )
    """Pairs of words that are written as one."""
    units: frozenset[str] = frozenset(
        [
            "am",
            "pm",
            "km",
            "cm",
            "mm",
            "kg",
            "mg",
            "ml",
            "lb",
            "lbs",
            "oz",
            "mph",
            "gb",
            "mb",
            "ft",
            "hrs",
        ]
    )
    """Split off a number."""
    abbreviations: frozenset[str] = TITLES | _OTHER_ABBREVIATIONS
    initials: bool = True
    """Whether `J.` and `U.S.` keep their stops."""
    punctuation_runs: bool = True
    """Whether `...`, `?!` and `:-)` are single words."""
    lexicon: frozenset[str] = frozenset()
    """Words of several characters in unspaced scripts. Without it, each character is a word."""
    hashed_lexicon: frozenset[int] = frozenset()
    """More such words, by `lexicon_hash`. A model saves those of its training text in this way."""
    longest_hashed: int = 1
    every_character: bool = False
    """Each character is a word in all scripts."""
    respellings: dict[str, str] = {}
    """What the network is shown for a mark that the corpus spells otherwise: `-LRB-` for `(`."""

    def is_in_lexicon(self, word: str) -> bool:
        return word in self.lexicon or lexicon_hash(word) in self.hashed_lexicon
