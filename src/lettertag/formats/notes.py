"""A record of everything that reading or writing skipped, changed or could not hold."""

import logging
from collections import Counter, defaultdict

from lettertag.errors import place

SET_ASIDE = "spans that cross another or have gaps, set aside"
_MOST_LISTED = 1000


class Notes:
    """What reading or writing a file skipped, changed or could not hold."""

    def __init__(self, most_listed: int = _MOST_LISTED) -> None:
        self._most_listed = most_listed
        self.counts: Counter[str] = Counter()
        """How many cases there were of each kind, such as "tasks skipped"."""
        self.places: defaultdict[str, list[str]] = defaultdict(list)
        """The file and line of the first cases of each kind, by default up to 1,000."""

    def add(self, kind: str, file: object, line: int | None, detail: str = "") -> None:
        """`kind` is a phrase that a count can follow, like "tasks skipped"."""
        self.counts[kind] += 1
        if self.counts[kind] <= self._most_listed:
            where = place(str(file or "in memory"), line)
            self.places[kind].append(f"{where}: {detail[:300]}" if detail else where)

    def lines(self, most: int) -> list[str]:
        """Give a report, with a line for each kind and its count, followed by its places.

        Args:
            most: How many places to list for each kind.
        """
        lines = []
        for kind, count in self.counts.items():
            listed = self.places[kind][:most]
            lines += [f"{kind[0].upper()}{kind[1:]}: {count:,}", *(f"  {at}" for at in listed)]
            if count > len(listed):
                lines.append(f"  and {count - len(listed):,} more")
        return lines

    def warn(self, most: int = 3) -> None:
        if self.counts:
            logging.getLogger(__name__).warning("\n".join(self.lines(most)))
