"""A recorded game as an animated GIF."""

import io
from collections.abc import Iterator, Sequence

from solitaire_env import Game
from solitaire_env._plumbing.errors import needs_extra
from solitaire_env._plumbing.files import PathLike, write_atomically

with needs_extra("render"):
    from PIL import Image

_MILLISECONDS, _LAST_MILLISECONDS = 120, 2500


def save_gif(path: PathLike, start: Game, moves: Sequence[str], card_width: int) -> None:
    def pictures() -> Iterator[Image.Image]:
        game = start.copy()
        for move in [*moves, None]:
            yield Image.fromarray(game.picture(card_width=card_width))
            if move is not None:
                game.play(move)

    # One palette for all frames lets each store only what changed. Deals of other games supply every colour.
    samples = [Game(name, 0).picture(card_width=card_width) for name in ("triple-minerva", "forty-thieves")]
    colours = b"".join(sample.tobytes() for sample in samples)
    palette = Image.frombytes("RGB", (len(colours) // 3, 1), colours).quantize(48, Image.Quantize.FASTOCTREE)
    frames = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures())
    file = io.BytesIO()
    durations = [_MILLISECONDS] * len(moves) + [_LAST_MILLISECONDS]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations if moves else 0, loop=0)
    write_atomically(path, file.getvalue())
