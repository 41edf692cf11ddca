from lettertag.cli import options, terminal
from lettertag.runtime.catalogue import BUILT_IN


def run(json: options.Json = False) -> None:
    """List the built-in models, with their labels, languages and licences."""
    if json:
        terminal.say_json([{"name": name, **entry._asdict()} for name, entry in BUILT_IN.items()])
        return
    for name, entry in BUILT_IN.items():
        terminal.say(
            f"{name}: {entry.gives}",
            f"  Languages: {', '.join(entry.languages)}",
            f"  Labels: {', '.join(entry.labels)}",
            f"  Licence: {entry.licence}",
        )
