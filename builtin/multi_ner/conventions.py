"""How `multi-ner` divides text into words. One set of rules serves all its languages."""

from lettertag.text.conventions import Conventions

_PROCLITICS = {
    "fr": "l d qu n s c j m t jusqu lorsqu puisqu quoiqu",
    "it": "all dall dell nell sull coll un quest quell anch cos dov com senz tutt vent trent",
}
# None is also a word that may end a sentence, in any of the languages.
_ABBREVIATIONS = {
    "de": """Abs Bd Co Dipl Fr Hl Hr Hrsg Ing Jh Mio Mrd Str Tel bspw bzgl ehem evtl geb gest ggf
        inkl insb sog vgl zzgl""",
    "es": "Avda Cía Dña Dra Excmo Gral Lic Sres Srta Sta Sto Ud Uds aprox núm pág EE UU",
    "fr": "MM Mgr Ste Sté apr bd chap cf env éd",
    "it": "Avv Dott Geom On Sig Sigg avv dott ecc ing mons pag prof sigg",
    "pt": "Av Exmo Ltda Profa Sras Srs séc",
    "nl": "Dhr Drs Ir Mevr bijv blz dhr dr drs enz ing ir mevr mr resp zgn",
    "Nordic": "Kl ang dvs ekskl etc fx hhv iflg jf kl kr mia mio mht mrd nr osv pga resp",
    "fi": "Esim esim huom klo ks milj mm ns yms",
    "hr, sk": "Bc JUDr MUDr Mgr PhDr atď br doc itd napr npr sv tj tzv",
    "ru": "г гг ул им пр пер стр тыс руб св проф акад обл ст т см др",
}
_INITIALISMS = "z.B. u.a. d.h. bl.a. t.ex. f.eks. o.a. m.fl. p.ej. EE.UU."

CONVENTIONS = Conventions(
    word_joiners="'._&-:",  # Finnish and Swedish inflect with a colon: `EU:n`.
    hyphen_prefixes=frozenset(),
    clitics=frozenset(["'s"]),
    proclitics=frozenset(f"{word}'" for words in _PROCLITICS.values() for word in words.split()),
    fused=frozenset(),
    abbreviations=Conventions().abbreviations
    | {f"{word}." for words in _ABBREVIATIONS.values() for word in words.split()}
    | set(_INITIALISMS.split()),
)
