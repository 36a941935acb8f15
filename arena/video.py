"""Records one game as a video."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..core import files
from ..core.errors import SparringError, import_extra
from ..core.protocols import Env, Policy
from .tables import Tables

MOST_STEPS = 30_000
_OWN_PALETTES = ["-vf", "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"]
_CODECS = {
    ".mp4": {"codec": "libx264"},
    ".webm": {"codec": "libvpx-vp9"},
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "output_params": _OWN_PALETTES},
}
_PICTURES_A_SECOND, _TEXTS_A_SECOND = 20, 1


def record_game(
    env: Env, players: Sequence[Policy], line_up: Sequence[int], seed: np.random.SeedSequence, path: Path
) -> None:
    """Shows the position before each move of one game, at an env of one table, up to MOST_STEPS."""
    if path.suffix.lower() not in _CODECS:
        raise SparringError(f"A video's name must end in {', '.join(_CODECS)}, which {path} does not.")
    ffmpeg = import_extra("imageio_ffmpeg", "video")
    renderings = islice(_play(env, players, line_up, np.random.default_rng(seed)), MOST_STEPS)
    first = next(renderings)
    height, width, _ = _picture(first).shape
    with files.new_file(path) as draft:
        draft.touch()  # ffmpeg would report a folder that cannot be written only as a broken pipe.
        rate = _TEXTS_A_SECOND if isinstance(first, str) else _PICTURES_A_SECOND
        options = {**_CODECS[path.suffix.lower()], "macro_block_size": 2, "ffmpeg_log_level": "error"}
        writer = ffmpeg.write_frames(
            str(draft.resolve()), (width + width % 2, height + height % 2), fps=rate, **options
        )
        writer.send(None)
        try:
            for rendering in chain([first], renderings):
                writer.send(np.pad(_picture(rendering), [(0, height % 2), (0, width % 2), (0, 0)]))
        finally:
            writer.close()


def _play(
    env: Env, players: Sequence[Policy], line_up: Sequence[int], rng: np.random.Generator
) -> Iterator[str | np.ndarray]:
    env.reset(rng.integers(2**64, size=1, dtype=np.uint64))
    tables = Tables(env, players, np.array([line_up]), rng)
    while True:
        yield env.render()
        if len(tables.step().table):
            return


def _picture(rendering: str | np.ndarray) -> np.ndarray:
    if not isinstance(rendering, str):
        return np.ascontiguousarray(rendering, np.uint8)
    image = import_extra("PIL.Image", "video").new("RGB", (720, 400), "white")
    import_extra("PIL.ImageDraw", "video").Draw(image).text((16, 16), rendering, "black", font_size=20)
    return np.asarray(image)
