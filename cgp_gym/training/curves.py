"""TensorBoard's folders and event files. Each `learn` call writes one file."""

import time
from numbers import Real
from pathlib import Path
from typing import Any

# TensorBoard is imported inside functions, as most runs log nothing.


def run_folder(parent: str | Path, name: str, new: bool) -> Path:
    """SB3's folders: `NAME_1`, `NAME_2` and so on. Without `new`, the latest."""
    first = Path(parent, f"{name}_")
    endings = [
        path.name.removeprefix(first.name)
        for path in first.parent.glob("*")
        if path.name.startswith(first.name)
    ]
    number = max((int(ending) for ending in endings if ending.isdecimal()), default=0)
    if number and not new:
        return Path(f"{first}{number}")
    while True:
        number += 1
        try:
            # Runs that start together must not share a folder.
            Path(f"{first}{number}").mkdir(parents=True)
        except FileExistsError:
            continue
        return Path(f"{first}{number}")


def can_go_on(folder: Path, author: str, step: int, finishing: bool) -> bool:
    """Whether a run at `step` can write on in this folder, without folding a curve or losing one.

    Points beyond `step` may only be those of the unfinished call that the run is `finishing`, as it is
    about to write them again.
    """
    from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

    files = _event_files(folder)
    if not files:
        return True
    events = list(LegacyEventFileLoader(str(files[-1])).Load())
    marks = [event for event in events if event.HasField("session_log")]
    # The logs of earlier releases name no author, and do not say whether they finished.
    signed = [mark for mark in marks if mark.session_log.msg]
    if any(mark.session_log.msg != author for mark in signed):
        return False
    began = marks[0].step - 1 if marks else 0
    if max([began, *(event.step for event in events if event.HasField("summary"))]) <= step:
        return True
    return finishing and began <= step and bool(signed) and signed[-1].session_log.status != _status("STOP")


class Curves:
    """Writes numbers and text as SB3 does, so that the curves overlay.

    With `resume_at`, TensorBoard drops the folder's points beyond that step.
    """

    def __init__(self, folder: Path, resume_at: int | None, author: str = "") -> None:
        self._writer, self._author = _last_writer(folder), author
        if resume_at is not None:
            self._mark("START", resume_at + 1)

    def write(self, values: dict[str, Any], step: int) -> None:
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.plugins.text.summary_v2 import text_pb

        summary = Summary()
        for tag, value in values.items():
            if isinstance(value, Real):
                # TensorBoard's own `scalar_pb` writes a tensor, which readers of SB3's logs do not list.
                summary.value.add(tag=tag, simple_value=float(value))
            elif isinstance(value, str):
                summary.MergeFrom(text_pb(f"{tag}/text_summary", [value]))
        self._add(step, summary=summary)

    def finish(self, step: int) -> None:
        """Marks the curves as complete, so that no later run drops any of their points."""
        self._mark("STOP", step)

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _mark(self, status: str, step: int) -> None:
        self._add(step, session_log={"status": status, "msg": self._author})

    def _add(self, step: int, **content: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        self._writer.add_event(Event(wall_time=time.time(), step=step, **content))


def _status(name: str) -> Any:
    from tensorboard.compat.proto.event_pb2 import SessionLog

    return SessionLog.SessionStatus.Value(name)


def _event_files(folder: Path) -> list[Path]:
    """In the order in which TensorBoard reads them."""
    return sorted(folder.glob("events.out.tfevents.*"))


def _last_writer(folder: Path) -> Any:
    """A writer whose file is read last. Names begin with the second, and may sort either way within it."""
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

    earlier = _event_files(folder)
    writer = EventFileWriter(str(folder), max_queue_size=1_000, flush_secs=5)
    if earlier and _event_files(folder)[-1] == earlier[-1]:
        writer.close()
        time.sleep(1)
        writer = EventFileWriter(str(folder), max_queue_size=1_000, flush_secs=5)
    return writer
