"""Finding wrong and missing labels."""

from lettertag.analysis.auditing.api import audit
from lettertag.analysis.auditing.suspects import Suspect

__all__ = ["Suspect", "audit"]
