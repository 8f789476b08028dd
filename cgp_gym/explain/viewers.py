"""Where frames go: a GIF, an MP4 or a window. Each passes a frame on at once, so memory stays bounded."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cgp_gym.basics.extras import import_viz
from cgp_gym.basics.files import replacing
from cgp_gym.perception.interface import Frame

# Takes a frame, and says whether it wants another.
Viewer = Callable[[Frame], bool]


@contextmanager
def video_file(path: Path, fps: float) -> Iterator[Viewer]:
    """A recording that fails leaves any earlier file whole."""
    writers: dict[str, Callable[[Path, float], AbstractContextManager[Viewer]]] = {".gif": _gif, ".mp4": _mp4}
    if path.suffix.lower() not in writers:
        raise ValueError(f"A video's file must end in .gif or .mp4, but got {str(path)!r}.")
    with replacing(path) as partial, writers[path.suffix.lower()](partial, fps) as viewer:
        yield viewer


@contextmanager
def _gif(path: Path, fps: float) -> Iterator[Viewer]:
    """One palette serves all frames, so they wait on disk. Pillow would hold them in memory."""
    ffmpeg = import_viz("imageio_ffmpeg", "Recording a video").get_ffmpeg_exe()
    # GIFs count in hundredths of a second, and browsers slow down what is under two.
    fps = 100 / max(2, round(100 / fps))
    with TemporaryDirectory(dir=path.parent, prefix=".frames") as folder:
        frames, palette = Path(folder, "frames.mov"), Path(folder, "palette.png")
        with _video(frames, fps, codec="qtrle", pixelformat="rgb24", macro_block_size=1) as viewer:
            yield viewer
        for arguments in (
            ["-vf", "palettegen", "-update", "1", palette],
            ["-i", palette, "-lavfi", "paletteuse=dither=none", path],
        ):
            command = [ffmpeg, "-nostdin", "-v", "error", "-i", frames, *arguments]
            done = subprocess.run([*map(str, command)], capture_output=True, text=True, errors="replace")
            if done.returncode:
                raise OSError(f"ffmpeg could not write the GIF: {done.stderr.strip()}")


def _mp4(path: Path, fps: float) -> AbstractContextManager[Viewer]:
    return _video(path, fps, macro_block_size=2, quality=7)


@contextmanager
def _video(path: Path, fps: float, **encoding: Any) -> Iterator[Viewer]:
    import_viz("imageio_ffmpeg", "Recording a video")
    imageio = import_viz("imageio.v2", "Recording a video")

    def write(frame: Frame) -> bool:
        writer.append_data(frame)
        return True

    with imageio.get_writer(path, format="FFMPEG", fps=fps, **encoding) as writer:
        yield write


@contextmanager
def window(title: str, fps: float) -> Iterator[Viewer]:
    """Shows frames in real time, until it is closed or Escape is pressed."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    pygame = import_viz("pygame", "Opening a window")
    try:
        pygame.display.init()
    except pygame.error as error:
        raise OSError(f"No window can be opened here ({error}). Record a video instead.") from error
    if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
        pygame.display.quit()
        raise OSError("No window can be opened here, as there is no display. Record a video instead.")
    pygame.display.set_caption(title)
    clock = pygame.time.Clock()

    def show(frame: Frame) -> bool:
        screen = pygame.display.get_surface() or pygame.display.set_mode(frame.shape[1::-1])
        screen.blit(pygame.surfarray.make_surface(frame.swapaxes(0, 1)), (0, 0))
        pygame.display.flip()
        clock.tick(fps)
        return not any(
            event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE)
            for event in pygame.event.get()
        )

    try:
        yield show
    finally:
        pygame.display.quit()
