"""How many threads or processes to run."""

from lettertag.errors import LettertagError


def available_threads(threads: int | None) -> int:
    """`threads`, or without it the cores that affinity and a container's CPU quota leave us."""
    if threads is None:
        from loky import cpu_count  # Not needed, and so not loaded, when the number is given.

        return int(cpu_count())
    if threads < 1:
        raise LettertagError(f"threads must be at least 1, not {threads}.")
    return threads
