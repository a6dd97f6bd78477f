"""Keeps the head and the tail of a stream, without its secrets, in bounded memory."""

import re
from collections.abc import Collection, Iterable

LONGEST_LINE = 1 << 20
LONGEST_END = 4 << 20
"""Of a stream past its limit. Only a last line, which may hold a result, is kept at greater length."""


def masked(data: bytes, secrets: Collection[bytes], start: int = 0, end: int | None = None) -> bytes:
    """`data[start:end]` with *** for each secret, also for one that the slice cuts or another overlaps."""
    if not secrets:
        return data[start:end]
    end = len(data) if end is None else end
    spans = sorted(
        (found.start(), found.start() + len(secret))
        for secret in secrets
        if secret and secret in data
        for found in re.finditer(b"(?=%s)" % re.escape(secret), data)
    )
    pieces: list[bytes] = []
    position = start
    for first, last in spans:
        if last > position and first < end:
            if first >= position or not pieces:
                pieces += [data[position:first], b"***"]
            position = last
    return b"".join([*pieces, data[position:end]])


class Capture:
    def __init__(self, limit: int, secrets: Iterable[str]) -> None:
        self.limit = limit
        self.end_size = min(limit // 2, LONGEST_END)
        self.secrets = [secret.encode(errors="surrogateescape") for secret in secrets]
        # Enough is kept beyond each cut to recognise a secret that lies across it.
        self.margin = max(map(len, self.secrets), default=0)
        self.head, self.tail = bytearray(), bytearray()
        self.size = self.released = 0

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self.head += chunk
        del self.head[(self.limit if self.size <= self.limit else self.end_size) + self.margin :]
        self.tail += chunk
        del self.tail[: -(self.limit // 2 + self.margin + 1)]

    def release(self) -> bytes:
        """The part of the head that is new since the last call and cannot be the start of a secret."""
        end = len(self.head) - self.margin
        if not any(b"\n" in secret for secret in self.secrets):
            end = max(end, self.head.rfind(b"\n", self.released) + 1)
        start, self.released = self.released, max(self.released, min(end, self.limit))
        if start == self.released:
            return b""
        first = max(0, start - self.margin)
        return masked(bytes(self.head[first:]), self.secrets, start - first, self.released - first)

    def text(self) -> str:
        if self.size <= self.limit:
            return masked(bytes(self.head), self.secrets).decode(errors="replace")
        end = self.head.rfind(b"\n", 0, self.end_size) + 1 or self.end_size
        start = len(self.tail) - self.end_size
        start = self.tail.find(b"\n", start - 1, -1) + 1 or start
        last_line = self.tail.rfind(b"\n", -(self.limit // 2) - 1, len(self.tail.rstrip())) + 1
        start = min(start, last_line or start)
        head = masked(bytes(self.head), self.secrets, 0, end).removesuffix(b"\n")
        tail = masked(bytes(self.tail), self.secrets, start)
        left_out = self.size - end - (len(self.tail) - start)
        return (head + f"\n[... {left_out:,} bytes left out ...]\n".encode() + tail).decode(errors="replace")


class LineWatch:
    """Looks for a pattern in the lines of a stream that arrives in pieces."""

    def __init__(self, pattern: str) -> None:
        self.pattern = re.compile(pattern)
        self.unfinished = b""

    def sees(self, chunk: bytes) -> bool:
        *lines, rest = (self.unfinished + chunk).split(b"\n")
        self.unfinished = rest[:LONGEST_LINE]
        return any(self.pattern.search(line.decode(errors="replace")) for line in lines)
