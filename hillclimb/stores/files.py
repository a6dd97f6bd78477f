"""The default store: plain JSON files in the data folder, beside each search's candidates."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hillclimb import durable
from hillclimb.errors import RecordError, UsageError
from hillclimb.model.records import ControlCommand, RunMeta, SearchKey, SearchMeta, SearchRecord, SearchStatus
from hillclimb.stores import codec

META, STATUS, JOURNAL, TORN, COMMANDS = (
    "search.json",
    "status.json",
    "journal.jsonl",
    "journal.torn",
    "commands",
)


class FileJournal:
    """A record counts once its newline is written. Readers take no lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._cursor = (0, 0, b"")
        """Where the last read ended: records, bytes, and the bytes just before that point."""

    def append(self, records: Sequence[str]) -> None:
        data = "".join(f"{record}\n" for record in records).encode("ascii")
        with _disk(self.path):
            file = self._open()
            try:
                self._write(file, data)
            finally:
                os.close(file)

    def read(self, after: int = 0) -> list[str]:
        count, offset, mark = self._cursor
        with _disk(self.path), suppress(FileNotFoundError), self.path.open("rb", buffering=0) as file:
            # The mark is gone if a failed append was taken back after this reader saw part of it.
            if count > after or os.pread(file.fileno(), len(mark), offset - len(mark)) != mark:
                count, offset, mark = 0, 0, b""
            file.seek(offset)
            data = file.readall()
            end = data.rfind(b"\n") + 1
            lines = data.decode("ascii", "replace").split("\n")[:-1]
            self._cursor = (count + len(lines), offset + end, data[max(0, end - 4096) : end] or mark)
            return lines[after - count :]
        return []

    def _open(self) -> int:
        try:
            return os.open(self.path, os.O_RDWR | os.O_APPEND)
        except FileNotFoundError:
            _write(self.path, "")
            return self._open()

    def _write(self, file: int, data: bytes) -> None:
        size = os.fstat(file).st_size
        if size and os.pread(file, 1, size - 1) != b"\n":
            size = self._set_torn_tail_aside(file)
        try:
            while data:
                data = data[os.write(file, data) :]
            os.fsync(file)
        except OSError:
            os.ftruncate(file, size)
            raise

    def _set_torn_tail_aside(self, file: int) -> int:
        data = self.path.read_bytes()
        whole = data.rfind(b"\n") + 1
        with self.path.with_name(TORN).open("ab") as torn:
            torn.write(data[whole:] + b"\n")
        os.ftruncate(file, whole)
        return whole


class FileStore:
    def __init__(self, folder: Path, url: str | None = None) -> None:
        self._runs = Path(folder, "runs")
        self._searches = Path(folder, "searches")

    def record_run(self, meta: RunMeta) -> None:
        _write(self._runs / f"{_file_name(meta.id)}.json", codec.encode(meta))

    def record_search(self, meta: SearchMeta) -> None:
        _write(self._path(meta.key, META), codec.encode(meta))

    def runs(self) -> list[RunMeta]:
        return codec.decode_runs(_read(path) or b"" for path in _children(self._runs))

    def searches(self, problem_key: str | None = None, run_id: str | None = None) -> list[SearchRecord]:
        rows: list[tuple[str, bytes, bytes | None]] = []
        for folder in _children(self._searches):
            try:
                if (meta := _read(folder / META)) is not None:
                    rows.append((folder.name, meta, _read(folder / STATUS)))
            except RecordError:
                rows.append((folder.name, b"", None))
        return codec.listing(rows, problem_key, run_id)

    def search(self, key: SearchKey) -> SearchRecord | None:
        meta = _read(self._path(key, META))
        return None if meta is None else SearchRecord(codec.decode_search(key, meta), self.read_status(key))

    def journal(self, key: SearchKey) -> FileJournal:
        self.search(key)  # refuses a newer format
        return FileJournal(self._path(key, JOURNAL))

    def write_status(self, key: SearchKey, status: SearchStatus) -> None:
        _write(self._path(key, STATUS), codec.encode(status), synced=False)

    def read_status(self, key: SearchKey) -> SearchStatus | None:
        return codec.decode_status(_read(self._path(key, STATUS)))

    def enqueue_command(self, key: SearchKey, cmd: ControlCommand) -> None:
        name = f"{time.time_ns():020}-{os.urandom(4).hex()}.json"
        _write(self._path(key, COMMANDS) / name, codec.encode(cmd))

    def drain_commands(self, key: SearchKey) -> list[ControlCommand]:
        return self._take_commands(key, name=None)

    def clear_stale_stops(self, key: SearchKey) -> None:
        self._take_commands(key, name="stop")

    def erase(self, key: SearchKey) -> None:
        folder = self._path(key, META).parent
        with _disk(folder):
            shutil.rmtree(folder / COMMANDS, ignore_errors=True)
            for name in (JOURNAL, TORN, STATUS, META):
                (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()  # unless the engine's files are still there

    def close(self) -> None:
        """Nothing is held open."""

    def _path(self, key: SearchKey, name: str) -> Path:
        return self._searches.joinpath(_file_name(key), name)

    def _take_commands(self, key: SearchKey, name: str | None) -> list[ControlCommand]:
        taken = []
        for path in _children(self._path(key, COMMANDS)):
            # Of several takers, the one whose unlink succeeds has the command.
            with _disk(path), suppress(FileNotFoundError):
                command = codec.decode_command(path.read_bytes())
                if command and name in (None, command.name):
                    path.unlink()
                    taken.append(command)
        return taken


def _file_name(key: str) -> str:
    if not key or key.startswith(".") or "/" in key or "\0" in key:
        raise UsageError(f"{key!r} is not an id. `hillclimb ls` lists the searches.")
    return key


@contextmanager
def _disk(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RecordError(
            f"Cannot use the records in {path}: {error.strerror}. Check free space and permissions."
        ) from error


def _children(folder: Path) -> list[Path]:
    """In order of name, without files that are still being written."""
    with _disk(folder), suppress(FileNotFoundError):
        return sorted((path for path in folder.iterdir() if path.name[0] != "."), key=lambda path: path.name)
    return []


def _read(path: Path) -> bytes | None:
    with _disk(path), suppress(FileNotFoundError, NotADirectoryError):
        return path.read_bytes()
    return None


def _write(path: Path, text: str, *, synced: bool = True) -> None:
    with _disk(path):
        durable.replace(path, text.encode("ascii"), synced=synced)
