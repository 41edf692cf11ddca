"""Made-up personal data, and the numbers and codes that only look like it."""

import random
import re
import string
from collections.abc import Callable
from functools import partial

from faker import Faker

_ENGLISH = "en_US en_US en_US en_GB en_GB en_CA en_AU en_IN en_IE en_NZ en_PH".split()
_OTHERS = """de_DE de_AT de_CH fr_FR fr_CA es_ES es_MX es_CO it_IT pt_BR pt_PT nl_NL nl_BE sv_SE
    da_DK no_NO fi_FI pl_PL cs_CZ sk_SK hu_HU ro_RO hr_HR sl_SI tr_TR id_ID""".split()
_NAMES_ONLY = "et_EE lt_LT lv_LV is_IS ga_IE az_AZ vi_VN en_TH en_PK sw yo_NG zu_ZA ru_RU el_GR"
_OWN_SCRIPTS = "ja_JP zh_CN ko_KR ar_AA he_IL hi_IN th_TH".split()
_ALPHABETS = {
    string.digits: 10,
    string.ascii_uppercase: 2,
    string.ascii_uppercase + string.digits: 3,
    "0123456789abcdef": 1,
    string.ascii_letters + string.digits: 0.5,
}
_CODE_PREFIXES = """INV ORD PO REF ID CUST ACC TKT CASE CV CR MRN EMP SN TX RMA CLM POL A B C D E
    K M N P R S T X Z user_ cus_ order- sk_live_ INC REQ""".split()
_DATE_FORMS = """%Y-%m-%d|%d/%m/%Y|%m/%d/%Y|%m/%d/%y|%d.%m.%Y|%-d %B %Y|%B %-d, %Y|%b %-d|%-d %b %Y
    |%A, %B %-d|%B %Y|%Y|%-m/%-d/%Y|%Y/%m/%d|%d-%b-%Y|%Y-%m-%dT%H:%M:%SZ""".split("|")
_STANDS_FOR = {"#": string.digits, "%": "123456789", "?": string.ascii_uppercase, "%%": "%"}
_HARMLESS = {
    "price": """$%#.##|$%,###|£%##|€%#,###.##|%###.## USD|EUR %#,###|$%.# million|%#### dollars
        |%#.99""",
    "version": "%.#|%.#.#|v%.##.#|%.#.#-rc%|%#.##|%.#.####|20##.#|%.#.#.###",
    "section": "%|%#|%.#|%#.#.#|%(a)|%##(b)(%)|%# § %|%# §§ % and %|%###|%-###|%#?|IV|%#.##(c)",
    "amount": "%|%#|%##|%###|%,###|%#,###|%,###,###|%#.#|0.###|%#-%#|%#000|% ###",
    "measure": "%##px|%# kg|%##mg|%.#GHz|%#GB|%###x%##|%#°C|%## km/h|%#.#%%|%##ms|%/%|%#mm|%###MB",
    "time": "%:3#|1#:0#|0#:1#:4#|% pm|%:15 a.m.|1#:2#:0#.###",
    "product": """COVID-19|ISO %###|RFC %###|H%N%|iPhone 1%|RTX %0#0|Windows 1#|Boeing 7%7|UTF-8
        |SHA-256|x86_64|Form 10-K|W-2|HTTP %0#|Galaxy S%#|F-%#|A3%0|IL-%|B%#|MP%|802.11ac
        |Ubuntu 1#.04""",
    "reading": "%#|%##|%#|%|%##/%#|0%/2#|%#?|%.#|%###|%#.#|#.##",
    "sum": "%####|%#####|%##000|%###000|%####.##|%#####0",
    "citation": """%## U.S. %##|%# F.3d %###|%# U.S.C. § %###|pp. %##-%##|[20##] EWCA Civ %##
        |vol. %#""",
}
Value = tuple[str, str | None]
"""A text, and its label."""


class Values:
    """
    Args:
        words: Harmless ones, in lower case.
    """

    def __init__(self, seed: int, words: list[str]) -> None:
        self._rng = rng = random.Random(seed)
        locales = {*_ENGLISH, *_OTHERS, *_NAMES_ONLY.split(), *_OWN_SCRIPTS}
        self._fakers = {locale: Faker(locale, use_weighting=False) for locale in sorted(locales)}
        for faker in self._fakers.values():
            faker.seed_instance(rng.random())
        us = self._fakers["en_US"]
        self._makers: dict[str, tuple[Callable[[], str], str | None]] = {
            "person": (self._person, "PERSON"),
            "first": (lambda: self._names()[0], "PERSON"),
            "last": (lambda: self._names()[1], "PERSON"),
            "user": (self._user, "USERNAME"),
            "address": (self._address, "ADDRESS"),
            "street": (lambda: self._local().street_name(), "ADDRESS"),
            "postcode": (lambda: self._local().postcode(), "ADDRESS"),
            "id": (self._identifier, "ID"),
            "code": (self._code, "ID"),
            "secret": (lambda: us.password(rng.randint(8, 16), rng.random() < 0.5), "ID"),
            "phone": (lambda: self._local("en_PH").phone_number(), "PHONE"),
            "email": (lambda: self._local().ascii_free_email(), "EMAIL"),
            "org": (self._organisation, "ORG"),
            "place": (lambda: us.country() if rng.random() < 0.3 else self._local().city(), "LOC"),
            "date": (lambda: us.date(rng.choice(_DATE_FORMS).strip(), 1_800_000_000), "DATE"),
            "job": (lambda: us.job().partition(",")[0], None),
            "word": (lambda: rng.choice([us.word(), rng.choice(words)]), None),
            "Word": (lambda: rng.choice([us.word(), rng.choice(words)]).title(), None),
            "short": (lambda: self._group(string.ascii_uppercase, 2, 3), None),
            "title": (lambda: rng.choice("Mr Mr. Mrs Mrs. Ms Ms. Dr Dr. Prof.".split()), None),
            "colour": (us.hex_color, None),
        } | {kind: (partial(self._like, forms), None) for kind, forms in _HARMLESS.items()}

    def make(self, kind: str) -> Value:
        maker, label = self._makers[kind]
        return maker().strip(), label

    def _local(self, without: str = "") -> Faker:
        locales = _ENGLISH if self._rng.random() < 0.5 else _OTHERS
        return self._fakers[self._rng.choice([name for name in locales if name != without])]

    def _like(self, forms: str) -> str:
        form = self._rng.choice(forms.split("|")).strip()
        return re.sub("%%|[#%?]", lambda mark: self._rng.choice(_STANDS_FOR[mark[0]]), form)

    def _names(self) -> tuple[str, str]:
        rng, share = self._rng, self._rng.random()
        if share < 0.06:
            faker = self._fakers[rng.choice(["ja_JP", "zh_CN"])]
            return faker.first_romanized_name(), faker.last_romanized_name()
        faker = self._fakers[rng.choice(_NAMES_ONLY.split())] if share < 0.25 else self._local()
        return faker.first_name(), faker.last_name()

    def _person(self) -> str:
        (first, last), (middle, other), rng = self._names(), self._names(), self._rng
        if rng.random() < 0.04:
            return self._fakers[rng.choice(_OWN_SCRIPTS)].name()
        forms = {
            f"{first} {last}": 12,
            f"{first} {middle[0]}. {last}": 1.5,
            f"{first} {middle[0]} {last}": 0.5,
            f"{first} {middle} {last}": 1.5,
            f"{first} {last}-{other}": 0.5,
            f"{first[0]}. {last}": 2,
            f"{first[0]}.{middle[0]}. {last}": 0.7,
            f"{first} {last[0]}.": 0.5,
            f"{last}, {first}": 0.7,
            f"{last}, {first} {middle[0]}".upper(): 0.4,
            f"{first[0]}.{last[0]}.": 0.6,
            f"{first} {last.upper()}": 0.4,
            f"{first} {last}".upper(): 0.8,
            f"{first} {last}".lower(): 1,
            first: 2,
        }
        return rng.choices(list(forms), list(forms.values()))[0]

    def _user(self) -> str:
        rng, word = self._rng, self._fakers["en_US"].word
        (first, last), number = (
            self._names(),
            rng.choice(["", rng.randrange(100), rng.randrange(2030)]),
        )
        forms = [
            self._local().user_name(),
            f"{first}{rng.choice('._')}{last}{number}".lower(),
            f"{first[0]}{last}{number}".lower(),
            f"{word().title()}{word().title()}{number}",
            f"{word()}_{rng.choice([word(), first.lower()])}{number}",
            f"{first}{last[0]}{rng.randrange(1000)}",
            rng.choice(["_", ""]).join([self._like("?x"), word().title(), word().title(), "x"]),
            first.lower().translate(str.maketrans("eioa", "3104")) + rng.choice(["", "_", "__"]),
        ]
        return rng.choice(forms).replace(" ", "")

    def _address(self) -> str:
        rng, local, us = self._rng, self._local(), self._fakers["en_US"]
        street, number = local.street_name(), rng.randrange(1, 10 ** rng.randint(1, 4))
        first = rng.choice([local.street_address(), f"{number} {street}", f"{street} {number}"])
        if rng.random() < 0.15:
            first = rng.choice(["{0}\n{1}", "{1}\n{0}"]).format(first, us.secondary_address())
        elif rng.random() < 0.06:
            first += f"\n{rng.choice(['off', 'near', 'opp.', 'behind'])} {local.street_name()}"
        town, postcode, state = local.city(), local.postcode(), us.state_abbr()
        forms = {
            local.address(): 6,
            first: 4,
            f"{first}\n{town}": 1.5,
            f"{first}\n{rng.choice([f'{postcode} {town}', f'{town} {postcode}'])}": 2,
            f"{first}\n{town}\n{rng.choice([state, us.state()])} {postcode}": 2,
            f"{rng.choice(['PO', 'P.O.'])} Box {number}\n{town}, {state} {postcode}": 0.5,
        }
        address = rng.choices(list(forms), list(forms.values()))[0]
        if "\n" in address and rng.random() < 0.25:
            address += f"\n{us.country()}"
        address = address.replace("\n", rng.choice(["\n", ", ", ", ", " "]))
        return rng.choices([address, address.upper(), address.lower()], [18, 1, 1])[0]

    def _organisation(self) -> str:
        ending = self._rng.choice("Systems Bank Labs Health Logistics University Inc. Ltd".split())
        word = self._fakers["en_US"].word().title()
        return self._rng.choice([self._local().company(), f"{word} {ending}"])

    def _group(self, alphabet: str, shortest: int, longest: int) -> str:
        return "".join(self._rng.choices(alphabet, k=self._rng.randint(shortest, longest)))

    def _identifier(self) -> str:
        """One that can be told for what it is with no word beside it."""
        rng, local, us = self._rng, self._local(), self._fakers["en_US"]
        known = [
            local.ssn,
            self._fakers[rng.choice(_OTHERS[:4])].iban,
            us.bban,
            us.ein,
            us.passport_number,
            us.uuid4,
            us.vin,
        ]
        known += [us.credit_card_number, us.mac_address, us.md5, us.swift11, us.ipv4, us.ipv6]
        if rng.random() < 0.3:
            return str(rng.choice(known)())
        alphabets = rng.choices(list(_ALPHABETS), list(_ALPHABETS.values()), k=rng.randint(2, 4))
        forms = {
            rng.choice("---/ ").join(self._group(letters, 2, 6) for letters in alphabets): 4,
            self._group(string.digits, 7, 16): 3,
            self._group(alphabets[0], 7, 24): 2,
            rng.choice(_CODE_PREFIXES)
            + rng.choice(["", "-"])
            + self._group(string.digits, 5, 12): 4,
            self._like(
                "%:##-cv-#####|##-??-####|####/?/#####|20##-######|%####/##|?###-####-####"
            ): 2,
        }
        code = rng.choices(list(forms), list(forms.values()))[0]
        return code if sum(map(str.isdigit, code)) > 2 else code + self._group(string.digits, 3, 5)

    def _code(self) -> str:
        """For after a word such as `account`, where it may be as short as a year or a price."""
        if self._rng.random() < 0.6:
            return self._identifier()
        return self._like(
            "%##|%###|%####|######|%###/##|%#/20##|##-%###|?%##|??-%##|?? ## ???|?-%#/##"
        )
