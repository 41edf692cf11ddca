"""The Python reference, from the signatures and docstrings that Griffe reads in the source."""

import pkgutil
import re
from collections.abc import Collection, Iterator, Mapping

import griffe
from markdown import code, paragraphs, table

_BORROWS = re.compile(r"\s*The other arguments are as for `(\w+)`\.")
"""With this sentence, a docstring takes the descriptions that it lacks from another."""
_WIDTH = 100


def _linked(text: str) -> str:
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](../\1)", text)


def _python(text: str) -> str:
    return code("py", text.replace("'", '"'))  # As the source has them.


def _sections(item: griffe.Object, kind: str) -> list:
    parsed = item.docstring.parse("google", warnings=False) if item.docstring else []
    return [section.value for section in parsed if section.kind.value == kind]


def _parameters(item: griffe.Function | griffe.Class) -> list[griffe.Parameter]:
    if item.is_class and "__init__" not in item.members:  # A Struct takes its fields.
        fields = [field for field in item.attributes.values() if "property" not in field.labels]
        return [griffe.Parameter(f.name, annotation=f.annotation, default=f.value) for f in fields]
    return [parameter for parameter in item.parameters if parameter.name not in ("self", "cls")]


def _default(parameter: griffe.Parameter) -> str | None:
    """A constant's value says more than its name."""
    if isinstance(default := parameter.default, griffe.ExprName):
        return repr(pkgutil.resolve_name(default.canonical_path))
    return None if default is None else str(default)


class Names:
    """Writes each name's section, and collects in `problems` what its source leaves unsaid."""

    def __init__(
        self, package: griffe.Module, constructed: Collection[str], internal: Mapping[str, str]
    ) -> None:
        self._package, self._constructed, self._internal = package, constructed, internal
        self._aliases: dict[str, str] = {}
        self.problems: list[str] = []

    def find(self, path: str) -> griffe.Object:
        found = self._package[path]
        return found.final_target if found.is_alias else found

    def description(self, item: griffe.Object) -> str:
        text = _BORROWS.sub("", paragraphs(*_sections(item, "text")))
        if not text:
            self.problems.append(f"{item.path} has no description.")
        return _linked(text)

    def page(self, paths: list[str]) -> str:
        self._aliases = {}
        sections = [part for path in paths for part in self._section(path)]
        if aliases := [f"{name} = {value}" for name, value in sorted(self._aliases.items())]:
            sections += "## Types in these signatures", _python("\n".join(aliases))
        return paragraphs(*sections)

    def _section(self, path: str) -> Iterator[str]:
        item = self.find(path)
        yield f"## `{item.name}`"
        if item.is_function or item.name in self._constructed:
            yield from self._call(item, f"{self._package.name}.{path}")
        else:
            yield self.description(item)
        members = self._members(item) if item.is_class else []
        rows = (
            [f"`{member.name}`", f"`{self._type(member.annotation)}`", self.description(member)]
            for member in members
            if member.is_attribute
        )
        yield table(["Attribute", "Type", "Meaning"], rows)
        for method in (member for member in members if member.is_function):
            yield f"### `{item.name}.{method.name}`"
            yield from self._call(method, f"{item.name}.{method.name}")

    def _members(self, item: griffe.Class) -> list[griffe.Object]:
        # Griffe overlooks attributes that are assigned several at a time.
        names = dict.fromkeys([*item.members, *re.findall(r"\bself\.(\w+)", item.source)])
        internal = self._internal.get(item.name, "").split()
        public = [name for name in names if name[0] != "_" and name not in internal]
        self.problems += [
            f"{item.path}.{n} has no description." for n in public if n not in item.members
        ]
        self.problems += [f"{item.path} has no member {n}." for n in internal if n not in names]
        return [item.members[name] for name in public if name in item.members]

    def _call(self, item: griffe.Function | griffe.Class, name: str) -> list[str]:
        is_struct = item.is_class and "__init__" not in item.members
        described = {} if is_struct else self._arguments(item)  # Its attributes describe them.
        rows = ([f"`{argument}`", _linked(text)] for argument, text in described.items())
        signature = _python(self._signature(item, name))
        return [signature, self.description(item), table(["Argument", "Meaning"], rows)]

    def _arguments(self, item: griffe.Function | griffe.Class) -> dict[str, str]:
        own = {p.name: p.description for listed in _sections(item, "parameters") for p in listed}
        parameters = {parameter.name: parameter for parameter in _parameters(item)}
        self.problems += [f"{item.path} has no argument {n}." for n in own if n not in parameters]
        if borrows := item.docstring and _BORROWS.search(item.docstring.value):
            lender = self.find(borrows[1])
            descriptions = self._arguments(lender)
            for theirs in _parameters(lender):
                # With another default, the description may not be true here.
                if (ours := parameters.get(theirs.name)) and _default(ours) == _default(theirs):
                    own.setdefault(theirs.name, descriptions[theirs.name])
        for name, parameter in parameters.items():
            if parameter.kind is griffe.ParameterKind.var_keyword:
                self.problems.append(f"{item.path} hides its arguments in **{name}.")
            elif not own.get(name):
                self.problems.append(f"{item.path} does not describe its argument {name}.")
        return {name: own.get(name, "") for name in parameters}

    def _signature(self, item: griffe.Function | griffe.Class, name: str) -> str:
        parts = []
        for parameter in _parameters(item):
            if parameter.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
                parts.append("*")
            typed, default = (
                f"{parameter.name}: {self._type(parameter.annotation)}",
                _default(parameter),
            )
            parts.append(typed if default is None else f"{typed} = {default}")
        result = f" -> {self._type(item.returns)}" if item.is_function else ""
        if len(line := f"{name}({', '.join(parts)}){result}") <= _WIDTH:
            return line
        return "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){result}"])

    def _type(self, annotation: griffe.Expr | str | None) -> str:
        """Also notes the package's own aliases in it, which the page explains at its end."""
        for part in annotation.iterate(flat=True) if isinstance(annotation, griffe.Expr) else ():
            package, _, path = getattr(part, "canonical_path", "").partition(".")
            if package == self._package.name and (alias := self.find(path)).is_attribute:
                self._aliases[alias.name] = self._type(alias.value)
        return str(annotation)
