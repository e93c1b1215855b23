"""How often a compressor does no more than cut its input short."""

from dataclasses import dataclass, field
from threading import Lock


def is_prefix(source: str, output: str) -> bool:
    """Whether `output` is the first words of `source`. It may still close with a full stop."""
    written = output.rstrip("., ")
    return " ".join(source.split()[: len(written.split())]).rstrip(".,") == written


@dataclass
class Tally:
    texts: int = 0
    cap_hits: int = 0
    prefixes: int = 0
    _lock: Lock = field(default_factory=Lock, repr=False)

    def add(self, source: str, output: str, *, capped: bool) -> None:
        if source:
            with self._lock:
                self.texts += 1
                self.cap_hits += capped
                self.prefixes += is_prefix(source, output)

    def __str__(self) -> str:
        texts = max(1, self.texts)
        return f"cap hits {self.cap_hits / texts:.1%}, prefix copies {self.prefixes / texts:.1%}"
