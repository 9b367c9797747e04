"""Fitting a view to the input that a model takes, without squashing it."""

from dataclasses import dataclass

from PIL import Image

from heeflow.vision.view import Shot

Size = tuple[int, int]


def fitted_size(shot: Shot, side: int) -> Size:
    """The size of the view once its longer side is `side`."""
    width, height = shot.view.size
    scale = side / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


@dataclass(frozen=True)
class Frame:
    """A view drawn at `content` size in the middle of a `canvas`."""

    content: Size
    canvas: Size

    @classmethod
    def square(cls, shot: Shot, side: int) -> "Frame":
        return cls(fitted_size(shot, side), (side, side))

    @classmethod
    def at_least(cls, content: Size, side: int) -> "Frame":
        """Pads only a side that is shorter than `side`."""
        return cls(content, (max(content[0], side), max(content[1], side)))

    @property
    def corner(self) -> tuple[int, int]:
        return (self.canvas[0] - self.content[0]) // 2, (self.canvas[1] - self.content[1]) // 2

    def draw(self, shot: Shot) -> Image.Image:
        image = shot.render(self.content)
        if self.content == self.canvas:
            return image
        canvas = Image.new("RGB", self.canvas, shot.view.blank)
        canvas.paste(image, self.corner)
        return canvas

    def to_view(self, box: list[float]) -> list[float]:
        """From fractions of the canvas to fractions of the view."""
        axes = zip(box, self.canvas * 2, self.corner * 2, self.content * 2, strict=True)
        return [(edge * canvas - corner) / content for edge, canvas, corner, content in axes]


class CornerFrame(Frame):
    """A view drawn at the top left of its canvas."""

    @property
    def corner(self) -> tuple[int, int]:
        return 0, 0
