"""Telling that a text is plainly in another language, from its script and its commonest words.

The libraries that identify languages take longer to load than a model does, and name one even for
a list of names. This answers only where there is no doubt.
"""

import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice, repeat

from lettertag.errors import place
from lettertag.text.document import Document

_COMMONEST = {
    "English": """the of and to a in is that it for was on with as at by he she be this are from an
        i you we they not have has had but or his her their will would were been which my me so do
        no""",
    "German": """der die das und in den von zu mit ist des sich nicht auf für im dem ein eine als
        auch es an aus er hat dass sie nach bei um am sind noch wie einem über einen ich wir wurde
        war""",
    "Dutch": """de het een en van in is dat op te zijn voor met die niet aan er om ook als bij door
        naar uit maar nog heeft werd ze hij ik we was wordt deze dan worden""",
    "French": """le la les de des du un une et à en dans que qui pour pas sur au aux par est il elle
        ce se ne avec son sa ses a été sont chez je nous vous mais ou cette on""",
    "Spanish": """el la los las de del y en que a un una por con para es se no su sus al lo como más
        pero fue ha este esta son está muy me le entre""",
    "Portuguese": """o a os as de do da dos das e em no na que um uma por com para é se não ao à foi
        mais como mas seu sua são pelo pela também eu ele""",
    "Italian": """il lo la i gli le di del della dei e a in che un una per con non è si da al alla
        nel nella sono ha come più anche ma stato questo""",
    "Catalan": "el la els les de del i a en que un una per amb no és al als va com més però aquest",
    "Romanian": "și de la în a cu pe un o că nu este din care pentru se au fost mai să al sunt",
    "Swedish": """och i att det som en på är av för med till den har de inte om ett han men var jag
        sig från vi så kan hon""",
    "Danish": """og i at det som en på er af for med til den har de ikke om et han men var jeg sig
        fra vi så kan hun blev efter""",
    "Norwegian": """og i at å det som en på er av for med til den har de ikke om et han men var jeg
        seg fra vi så kan hun ble etter""",
    "Finnish": """ja on ei että se oli hän ovat mutta myös kun kuin tai sen joka ole mukaan jälkeen
        niin hänen vain jo sekä tämä olla nyt""",
    "Polish": "i w z na się nie do że to jest o a jak po od przez ale za dla tym są był jego oraz",
    "Czech": "a v se na je že s z o do to k ve pro za by ale jako jsou byl po od které který také",
    "Slovak": "a v sa na je že s z o do to k vo pre za by ale ako sú bol po od ktoré ktorý aj som",
    "Croatian": "i je u na se da su za od s a o koji će kako iz nije što ali bi to kao sam bio te",
    "Hungarian": "a az és hogy nem is egy van meg volt de csak már még mint el ez azt szerint után",
    "Turkish": """ve bir bu da de için ile çok daha olarak en gibi olan sonra kadar ama ne her var
        ise""",
    "Indonesian": "yang dan di dengan untuk dari ini itu dalam tidak pada akan ke juga adalah saya",
    "Vietnamese": "và của là có các trong được không một những cho với đã người này để khi đến",
    "Russian": "и в не на с что по как это из к у за от о для был но он она его я мы",
    "Ukrainian": "і в не на з що до як це у за від про для був але він вона його я ми та",
}
_SCRIPTS = {
    **dict.fromkeys(_COMMONEST, "LATIN"),
    **dict.fromkeys(["Russian", "Ukrainian"], "CYRILLIC"),
}
_ONE_SCRIPT = dict.fromkeys(["HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HALFWIDTH"], "CJK")
_SAMPLES, _SAMPLE_CHARS = 500, 400
_MOST_PARTS, _FEWEST_TELLING = 9, 3
_FIRST_WATCHED, _THEN_ONE_IN = 32, 256


@cache
def _languages_by_word() -> dict[str, list[str]]:
    languages = defaultdict(list)
    for language, words in _COMMONEST.items():
        for word in words.split():
            languages[word].append(language)
    return dict(languages)


@cache
def _script_of_letter(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0]
    return _ONE_SCRIPT.get(script, script)


def _script(text: str) -> str | None:
    """That of most of its letters, if it has enough to tell."""
    if len(text) - len(text.encode("ascii", "ignore")) <= len(text) // 50:  # Quotes and accents.
        return "LATIN" if sum(map(str.isalpha, text.split()[:20])) > 2 else None
    counts = Counter(map(_script_of_letter, filter(str.isalpha, text)))
    return next((s for s, n in counts.most_common(1) if n >= max(8, 0.7 * counts.total())), None)


@cache
def _telling_words(languages: tuple[str, ...]) -> frozenset[str]:
    """Those of other languages alone. Single letters are as often variables or items of a list."""
    own = set(languages)
    return frozenset(
        word for word, its in _languages_by_word().items() if len(word) > 1 and own.isdisjoint(its)
    )


def _distinct_words(text: str) -> set[str]:
    words = text.replace("'", " ").replace("’", " ").split() or [""]
    words[0] = words[0].lower()
    return set(map(str.strip, words, repeat(".,;:!?")))


def _common_words(words: set[str]) -> dict[str, set[str]]:
    """Those of each language that are among these."""
    found, languages = defaultdict(set), _languages_by_word()
    for word in words & languages.keys():
        for language in languages[word]:
            found[language].add(word)
    return found


def _likeliest(found: dict[str, set[str]]) -> str | None:
    return max(found, key=lambda language: len(found[language]), default=None)


def languages_of(documents: Iterable[Document]) -> list[str]:
    """Those that a corpus is written in. For one that is not listed here, its script."""
    counts: Counter[str | None] = Counter()
    text = " ".join(document.text for document in documents)
    for start in range(0, len(text), max(len(text) // _SAMPLES, _SAMPLE_CHARS)):
        found = _common_words(_distinct_words(sample := text[start : start + _SAMPLE_CHARS]))
        script, language = _script(sample), _likeliest(found)
        is_listed = language and len(found[language]) > 4 and _SCRIPTS[language] == script
        counts[language if is_listed else script] += 1
    del counts[None]
    common = {name for name, n in counts.items() if name and n > counts.total() / 5}
    # Lists and tables show only their script, in a listed language too.
    return sorted(common - {_SCRIPTS[name] for name in common if name in _SCRIPTS})


def is_foreign(text: str, languages: Sequence[str]) -> bool:
    """Whether the text is plainly in none of these, as `languages_of` names them."""
    start = max(len(text) - _SAMPLE_CHARS, 0) // 2
    script = _script(sample := text[start : start + _SAMPLE_CHARS])
    if script and script not in {_SCRIPTS.get(name, name) for name in languages}:
        return True
    words = _distinct_words(sample)
    telling = words & _telling_words(tuple(languages))
    if script in languages or len(telling) < _FEWEST_TELLING:
        return False
    found = _common_words(words)
    if (other := _likeliest(found)) is None or other in languages:
        return False
    own = {word for language in languages for word in found.get(language, ())}
    fewest = max(_FEWEST_TELLING, len(words) / 12, 3 * len(own - found[other]))
    return len(found[other] & telling) >= fewest


def is_mostly_foreign(text: str, languages: Sequence[str]) -> bool:
    """Whether half of it or more is, by a few samples from all over it."""
    if (n_parts := min(len(text) // _SAMPLE_CHARS, _MOST_PARTS)) < 2:
        return is_foreign(text, languages)
    size = len(text) // n_parts + 1
    parts = (text[at * size : (at + 1) * size] for at in range(n_parts))
    fitting = (part for part in parts if not is_foreign(part, languages))
    return next(islice(fitting, n_parts // 2, None), None) is None


class LanguageWatch:
    """Says once that text is not in a model's language. It looks at few documents of many.

    Args:
        others: The languages of models to point to, by the models' names.
    """

    def __init__(
        self, languages: Sequence[str], others: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self._languages, self._others, self._n_seen = languages, others or {}, 0
        self.is_on = bool(languages)

    def see(self, documents: Sequence[Document]) -> None:
        if not self.is_on:
            return
        before, self._n_seen = self._n_seen, self._n_seen + len(documents)
        step = 1 if before < _FIRST_WATCHED else _THEN_ONE_IN
        for document in documents[-before % step :: step][:_FIRST_WATCHED]:
            if self.is_on and is_foreign(document.text, self._languages):
                self.is_on = False
                self._warn(document)

    def _warn(self, document: Document) -> None:
        names = [
            name if name in _COMMONEST else f"{name.title()} script" for name in self._languages
        ]
        found = languages_of([document])
        fitting = (
            f" The model {name} reads {', '.join(own)}."
            for name, own in self._others.items()
            if not is_foreign(document.text, own) and set(found) & _COMMONEST.keys() <= set(own)
        )
        logging.getLogger(__name__).warning(
            "%s is not in the model's language (%s), so expect poor tags.%s "
            "This is said only once.",
            f"Text at {place(document.file, document.line)}" if document.file else "Some text",
            ", ".join(names),
            next(fitting, ""),
        )
