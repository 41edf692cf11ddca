"""The reference of the command line, from the commands that Typer builds."""

import inspect
from collections import defaultdict
from typing import Any, Literal, get_args, get_origin

import typer
from markdown import code, link, paragraphs, table

_HEADER = ["Option", "Meaning", "Default"]


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _spelling(parameter: Any, command: Any) -> str:
    """Typer's own spelling is not used, because its releases differ in it."""
    annotation = inspect.signature(command.callback).parameters[parameter.name].annotation
    value = parameter.metavar or "|".join(_choices(annotation)) or parameter.name.upper()
    if parameter.param_type_name == "argument":
        value = value.strip("[.]") + "..." * (parameter.nargs == -1)
        return value if parameter.required else f"[{value}]"
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def _default(parameter: Any) -> str:
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    default = parameter.default
    if isinstance(default, bool):  # A lone flag is simply off.
        names = parameter.opts if default else parameter.secondary_opts
        default = names[0] if names else None
    return "" if default is None else f"`{default}`"


def _plain(text: str | None) -> str:
    return (text or "").replace("<", "&lt;")


def _panels(command: Any) -> dict[str | None, list[list[str]]]:
    """The rows of its table, under the headings that `--help` has."""
    panels = defaultdict(list)
    for parameter in command.params:
        row = [f"`{_spelling(parameter, command)}`", _plain(parameter.help), _default(parameter)]
        panels[parameter.rich_help_panel].append(row)
    return panels


class Commands:
    """Writes the page, and lists in `problems` all that has no help."""

    def __init__(self, app: typer.Typer, program: str) -> None:
        root: Any = typer.main.get_command(app)
        self.by_name = {program: root} | {f"{program} {n}": c for n, c in root.commands.items()}
        self.problems = [
            f"{name} has no help for {'itself' if item is command else item.name}."
            for name, command in self.by_name.items()
            for item in (command, *command.params)
            if not item.help
        ]

    def page(self) -> str:
        """A panel of options that commands share is listed once."""
        panels = (pair for command in self.by_name.values() for pair in _panels(command).items())
        shared = {title: rows for title, rows in sorted(panels, key=lambda p: len(p[1])) if title}
        parts = []
        for name, command in self.by_name.items():
            own = _panels(command)
            linked = [title for title, rows in shared.items() if own.get(title) == rows]
            rows = [row for title in own if title not in linked for row in own[title]]
            positional = (p for p in command.params if p.param_type_name == "argument")
            arguments = [_spelling(parameter, command) for parameter in positional]
            arguments += ["COMMAND"] * hasattr(command, "commands")
            links = " and ".join(link(title.lower(), title) for title in linked)
            parts += [
                f"## `{name}`",
                code("text", " ".join([name, "[OPTIONS]", *arguments])),
                _plain(command.help),
                table(_HEADER, rows),
                links and f"It also takes the options for {links}.",
            ]
        for title, rows in shared.items():
            parts += f"## {title}", table(_HEADER, rows)
        return paragraphs(*parts)
