"""Where frames go: a GIF, an MP4 or a window. Each passes a frame on at once, so memory stays bounded."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np

from cgp_gym.basics.extras import import_viz
from cgp_gym.perception.screen import Frame

# Takes a frame, and says whether it wants another.
Viewer = Callable[[Frame], bool]
_TRANSPARENT = 255


@contextmanager
def video_file(path: Path, fps: float) -> Iterator[Viewer]:
    """A recording that fails leaves any earlier file whole."""
    writers: dict[str, Callable[[Path, float], AbstractContextManager[Viewer]]] = {".gif": _gif, ".mp4": _mp4}
    if path.suffix.lower() not in writers:
        raise ValueError(f"A video's file must end in .gif or .mp4, but got {str(path)!r}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}{path.suffix}")
    try:
        with writers[path.suffix.lower()](partial, fps) as viewer:
            yield viewer
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _gif(path: Path, fps: float) -> Iterator[Viewer]:
    """Stores only the pixels that changed. Pillow's own `save` would hold every frame until the end."""
    image, codec = (import_viz(f"PIL.{name}", "Recording a GIF") for name in ("Image", "GifImagePlugin"))
    # GIFs count in hundredths of a second, and browsers slow down what is under two.
    duration = max(20, 10 * round(100 / fps))
    last: Frame | None = None

    def write(frame: Frame) -> bool:
        nonlocal last
        if last is None:
            file.writelines(codec.getheader(image.fromarray(frame).quantize(2), info={"loop": 0})[0])
        changed = np.ones(frame.shape[:2], bool) if last is None else (frame != last).any(axis=2)
        changed[0, 0] |= not changed.any()
        rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
        box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        colours = image.fromarray(frame[changed][None]).quantize(_TRANSPARENT, image.Quantize.MAXCOVERAGE)
        palette = colours.getpalette()[: 3 * (int(np.max(colours)) + 1)]
        clear = len(palette) // 3
        indices = np.full(changed.shape, clear, np.uint8)
        indices[changed] = np.ravel(colours)
        patch = image.fromarray(indices[box])
        patch.putpalette([*palette, 0, 0, 0])
        options = {"duration": duration, "transparency": clear, "disposal": 1, "include_color_table": True}
        file.writelines(codec.getdata(patch, (int(columns[0]), int(rows[0])), **options))
        last = frame
        return True

    with path.open("wb") as file:
        yield write
        file.write(b";")


@contextmanager
def _mp4(path: Path, fps: float) -> Iterator[Viewer]:
    import_viz("imageio_ffmpeg", "Recording an MP4")
    imageio = import_viz("imageio.v2", "Recording an MP4")

    def write(frame: Frame) -> bool:
        writer.append_data(frame)
        return True

    with imageio.get_writer(path, fps=fps, macro_block_size=2, quality=7) as writer:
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
