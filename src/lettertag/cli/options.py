"""Options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable, Container
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lettertag.errors import LettertagError
from lettertag.formats.options import Division, Ends, OffsetUnit, ReadOptions
from lettertag.text.markups import Markup
from lettertag.text.tag_kinds import Kind

Threads = Annotated[
    int | None, Option(min=1, help="How many threads to use.", show_default="all cores")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier output.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="The file to write.", show_default="standard output")
]
To = Annotated[
    str | None,
    Option(
        help="The format to write: jsonl, conll, conllu, csv, tsv, tokens, doccano, "
        "label-studio, prodigy, brat, parquet or spacy."
    ),
]
Scheme = Annotated[str, Option(help="Spell spans as BIO, IOB1, BIOES, BILOU or BMES.")]
Layers = Annotated[
    int | None,
    Option(
        help="Write this many columns of tags, for nested spans.",
        show_default="as the model or the file has",
    ),
]
LabelStudioNames = Annotated[
    str | None,
    Option(
        metavar="LABELS,TEXT",
        help="The names of a Label Studio project's <Labels> and <Text>.",
        show_default="those in the file, or label,text",
    ),
]
Model = Annotated[
    str, Option("--model", "-m", help="A built-in model, a folder, or OWNER/NAME on the hub.")
]
Json = Annotated[bool, Option("--json", help="Write JSON.")]
Context = Annotated[bool, Option(help="Let a word's labels elsewhere in its document count.")]
Int8 = Annotated[bool, Option(help="Run the BiLSTM in int8 rather than float32.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a value of the recipe.")
]
Vectors = Annotated[
    list[str] | None,
    Option(
        help="The word vectors: a GloVe, word2vec or fastText file, a spaCy model folder, a "
        "Hugging Face encoder, best (fetched from its hub) or none. Repeat it to use several."
    ),
]
Lang = Annotated[
    str | None, Option(help="The text's language, such as de, which decides what to start from.")
]
Train = Annotated[Path, Argument(metavar="TRAIN", help="Labelled data in any format.")]
ModelFolder = Annotated[Path, Option("--output", "-o", help="The folder for the model.")]
Dev = Annotated[
    Path | None,
    Option(help="The data that chooses the best epoch.", show_default="a tenth is held out"),
]
Recipe = Annotated[str, Option(help="A recipe's name, or a TOML file.")]
Device = Annotated[str, Option(help="Train on cpu, cuda, or auto for a GPU if there is one.")]
Seed = Annotated[int, Option(help="The seed of the random numbers.")]
Resume = Annotated[bool, Option("--resume", help="Go on with an interrupted run.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]
MinScore = Annotated[float, Option(min=0, max=1, help="Leave out spans with a lower score.")]


def _about_files(help: str) -> Any:
    return Option(help=help, rich_help_panel="Reading files")


def _listed(values: list[str] | None) -> list[str] | None:
    return values and [item.strip() for value in values for item in value.split(",")]


def column_names(values: list[str] | None) -> list[str]:
    """A comma before a space is more likely part of a column's name."""
    return [*dict.fromkeys(name for given in values or () for name in re.split(r",(?! )", given))]


def two_names(value: str | None) -> tuple[str, str] | None:
    if value is None:
        return None
    first, _, second = map(str.strip, value.partition(","))
    if not (first and second):
        raise LettertagError("--label-studio-names takes two names, as in label,text.")
    return first, second


def _read_options(
    format: Annotated[
        str | None, _about_files("The input's format, if it is not found rightly.")
    ] = None,
    encoding: Annotated[str | None, _about_files("The encoding, if it is not UTF-8.")] = None,
    word_column: Annotated[
        str | None, _about_files("The column of words: a name, or a number from 1.")
    ] = None,
    text_column: Annotated[
        list[str] | None,
        _about_files("The column or field of whole texts. tag takes several: title,body."),
    ] = None,
    tag_column: Annotated[
        str | None, _about_files("The column of tags or spans. Several are nested layers: 2,3.")
    ] = None,
    tag_kind: Annotated[Kind | None, _about_files("Whether the tags mark spans.")] = None,
    labels: Annotated[list[str] | None, _about_files("Names for integer tags: O,B-X,I-X.")] = None,
    keep: Annotated[list[str] | None, _about_files("Keep only these labels: PER,ORG.")] = None,
    drop: Annotated[list[str] | None, _about_files("Leave these labels out.")] = None,
    rename: Annotated[list[str] | None, _about_files("Rename labels: PERSON=PER,GPE=LOC.")] = None,
    documents: Annotated[Division, _about_files("What one document of plain text is.")] = "auto",
    offsets: Annotated[OffsetUnit | None, _about_files("What an export's offsets count.")] = None,
    ends: Annotated[Ends | None, _about_files("Whether a span includes its end.")] = None,
    span_fields: Annotated[
        list[str] | None,
        _about_files("What a span's parts are called: start=from,end=to,label=kind."),
    ] = None,
    part: Annotated[str | None, _about_files("The sheet, key or variable to read.")] = None,
) -> ReadOptions:
    renamings = [item.rpartition("=") for item in _listed(rename) or ()]
    if not all(old and new for old, _, new in renamings):
        raise LettertagError("--rename takes OLD=NEW, as in --rename PERSON=PER.")
    columns = column_names(text_column)
    return ReadOptions(
        format=format,
        encoding=encoding,
        word_column=word_column,
        text_column=next(iter(columns), None),
        more_text_columns=tuple(columns[1:]),
        tag_column=tag_column,
        tag_kind=tag_kind,
        labels=_listed(labels),
        keep=_listed(keep),
        drop=_listed(drop) or (),
        rename={old: new for old, _, new in renamings},
        documents=documents,
        offsets=offsets,
        ends=ends,
        span_fields=dict(item.partition("=")[::2] for item in _listed(span_fields) or ()),
        part=part,
    )


def _about_rules(help: str, *names: str, **details: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Rules beside the model", **details)


def _by_label(option: str, example: str, items: list[str] | None) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for item in items or ():
        label, _, value = item.partition("=")
        if not (value and re.fullmatch(r"\w[\w .:/&-]*", label)):
            raise LettertagError(f"{option} {item} needs a label and a value, as in {example}.")
        values.setdefault(label.strip(), []).append(value)
    return values


def _files_by_label(option: str, items: list[str] | None) -> dict[str, list[Path]]:
    files = _by_label(option, "DRUG=drugs.txt", items)
    return {label: [Path(name).expanduser() for name in names] for label, names in files.items()}


def _rule_options(
    pattern: Annotated[
        list[str] | None, _about_rules("Label what matches. Repeatable.", metavar="LABEL=REGEX")
    ] = None,
    terms: Annotated[
        list[str] | None,
        _about_rules("Label a file's entries, one a line. Repeatable.", metavar="LABEL=FILE"),
    ] = None,
    match_case: Annotated[
        bool, _about_rules("Find terms only in their own case.", "--match-case")
    ] = False,
    detect: Annotated[
        list[str] | None, _about_rules("Find any of email,url,phone,ip,card,iban.", metavar="KINDS")
    ] = None,
    phone_regions: Annotated[
        list[str] | None,
        _about_rules("Whose national numbers to find: US,GB.", metavar="CODES", show_default="US"),
    ] = None,
    lexicon: Annotated[
        list[str] | None,
        _about_rules(
            "A list as evidence: training learns how far to trust it, and tagging extends it. "
            "Repeatable.",
            metavar="LABEL=FILE",
        ),
    ] = None,
) -> dict[str, Any]:
    return {
        "patterns": _by_label("--pattern", r"'ORDER=#A-\d+'", pattern),
        "terms": _files_by_label("--terms", terms),
        "match_case": match_case,
        "detect": detect,
        "phone_regions": phone_regions,
        "lexicon": _files_by_label("--lexicon", lexicon),
    }


def files_of(rules: dict[str, Any]) -> list[Path]:
    """Those that the options of `takes_rules` name."""
    return [path for key in ("terms", "lexicon") for paths in rules[key].values() for path in paths]


def _tagging_options(
    min_score: MinScore = 0.0,
    context: Context = True,
    int8: Int8 = True,
    markup: Annotated[
        Markup, Option(help="html reads text as a browser shows it, as auto does for .html files.")
    ] = "auto",
    wrapped: Annotated[
        bool | None,
        Option(
            help="Whether a single line end is only a space.", show_default="judged from the text"
        ),
    ] = None,
) -> dict[str, Any]:
    return dict(locals())


def given(keywords: dict[str, Any]) -> dict[str, bool]:
    """By the name of its option, whether each keyword for `load` is not the default."""
    usual, names = _tagging_options() | _rule_options(), {"patterns": "pattern"}
    return {
        f"no_{key}" if value is False else names.get(key, key): value != usual[key]
        for key, value in keywords.items()
    }


def _sharing(
    gather: Callable[..., Any], command: Callable[..., None], without: Container[str] = ()
) -> Callable[..., None]:
    """Give a command the options of `gather`, whose result is its first argument."""
    shared = {k: v for k, v in inspect.signature(gather).parameters.items() if k not in without}
    first, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        gathered = gather(**{name: arguments.pop(name) for name in shared})
        command(**{first.name: gathered}, **arguments)

    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | gather.__annotations__
    return run


reads_files = functools.partial(_sharing, _read_options)
tags_text = functools.partial(_sharing, _tagging_options)
takes_rules = functools.partial(_sharing, _rule_options)
"""These two give keywords for `load`. The lowest decorator fills the first argument."""
