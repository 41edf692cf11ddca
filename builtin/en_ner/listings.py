"""Lines that are not prose: datelines, bylines, results and tables. The raw texts have none."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

from faker.providers.address.en import Provider
from noise import Tagged

from lettertag.text import schemes

_COUNTRIES = {*Provider.countries, "England", "Scotland", "Wales", "Northern Ireland", "Britain"}
_COUNTRIES |= {"Russia", "South Korea", "North Korea", "Syria", "United States", "U.S.", "US", "UK"}
# In a result, a town stands for its club and a country for itself.
_FRAMES = """
    {SIDE} {n} {SIDE} {n}
    {SIDE} {n} - {n} {SIDE}
    {SIDE} {n} , {SIDE} {n} ( {PERSON} {n} , {PERSON} {n} )
    {SIDE} {n} ( {PERSON} {n} ) {SIDE} {n}
    {SIDE} v|vs|vs.|at|beat {SIDE}
    {SIDE} {n} {n} {n} {n} {counts}
    {n} . {SIDE} {n} {n} {n} {counts}
    {TOWN} {x} {x}
    {TOWN} ,|- {COUNTRY} {x}
    {COUNTRY} {x} {counts}
    {n} .|)|- {PERSON} ( {COUNTRY} ) {x}
    {n} {PERSON} ,|- {ORG} {x}
    {PERSON} ( {COUNTRY} ) beat|def.|v {PERSON} ( {COUNTRY} ) {n} - {n}
    {PERSON} {counts}
    {PERSON} {x} , {PERSON} {x} , {PERSON} {x}
    {PERSON} ,|/|; {PERSON} ,|/|; {PERSON} ,|and|& {PERSON}
    {ORG} {x} {x}
    {ORG} ,|-|/ {TOWN} ,|- {COUNTRY}
    {ORG} ,|/|; {ORG} ,|and {ORG}
    {DATELINE} {DATE}
    {DATELINE} , {COUNTRY} {DATE}
    {DATELINE} , {DATE} ( {ORG} ) -|--|— {prose}
    {DATELINE} -|--|—|: {prose}
    By|From|Contact|Signed {PERSON} ,|- {ORG}
    Source|Photo|Client|Supplier : {ORG}
    {prose} -|--|: {ORG}
""".strip().split("\n")


class Listings:
    """It takes its names from the spans of `sentences`."""

    def __init__(self, sentences: Iterable[Tagged]) -> None:
        self._rng, self._prose = random.Random(0), []
        found: defaultdict[str, dict[tuple[str, ...], None]] = defaultdict(dict)
        for words, tags in sentences:
            if 5 < len(words) < 25 and words[0].istitle():
                self._prose.append((words, tags))
            for start, stop, label in schemes.decode(tags):
                name = words[start + (words[start].lower() == "the") : stop]
                if 0 < len(name) < 5 and name[0][0].isupper() and name[-1][0].isupper():
                    is_country = label == "GPE" and " ".join(name) in _COUNTRIES
                    found["COUNTRY" if is_country else label][tuple(name)] = None
        self._names = {kind: list(names) for kind, names in found.items()}

    def _name(self, kind: str) -> list[str]:
        return list(self._rng.choice(self._names[kind]))

    def _number(self) -> str:
        n, rng = int(10 ** self._rng.uniform(0, 6)), self._rng
        forms = [f"{n:,}", f"{n / 100:.2f}", f"{n / 10:,.1f}", f"{n % 9}:{n % 50 + 10}.{n % 97}"]
        return rng.choice(forms)

    def _spans(self, slot: str, between_countries: bool) -> list[tuple[list[str], str]]:
        rng = self._rng
        match slot:
            case "n" | "counts":
                sizes = rng.choices([4, 4, 12, 99], k=1 if slot == "n" else rng.randint(1, 4))
                return [([str(rng.randint(0, size))], "CARDINAL") for size in sizes]
            case "x":
                return [([self._number()], "CARDINAL")]
            case "DATE":
                year, month, day = rng.randint(1980, 2030), rng.randint(1, 12), rng.randint(1, 28)
                name = "Jan Feb March April May June July Aug Sept Oct Nov Dec".split()[month - 1]
                forms = f"{year}-{month:02}-{day:02}", f"{name} {day}", f"{day} {name} {year}"
                return [(rng.choice([*forms, f"{month}/{day}/{year}"]).split(), "DATE")]
            case "SIDE" if not between_countries:
                return [(self._name(rng.choice(["GPE", "GPE", "ORG"])), "ORG")]
            case "SIDE" | "COUNTRY":
                return [(self._name("COUNTRY"), "GPE")]
            case "TOWN" | "DATELINE":
                case = str.upper if slot == "DATELINE" else str
                return [(list(map(case, self._name("GPE"))), "GPE")]
        name = self._name(slot)
        if slot == "PERSON" and len(name) == 2 and rng.random() < 0.15:
            name[0] = f"{name[0][0]}."
        return [(name, slot)]

    def line(self) -> Tagged:
        rng, words, tags = self._rng, [], []
        between_countries = rng.random() < 0.25
        for part in rng.choice(_FRAMES).split():
            if part == "{prose}":
                own_words, own_tags = rng.choice(self._prose)
                words, tags = words + own_words, tags + own_tags
            elif slot := re.fullmatch(r"{(\w+)}", part):
                for name, label in self._spans(slot[1], between_countries):
                    words += name
                    tags += schemes.encode([(0, len(name), label)], len(name))
            else:
                words.append(rng.choice(part.split("|")))
                tags.append("O")
        return words, tags
