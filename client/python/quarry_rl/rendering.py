"""The one painter of scenes as pixels."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from quarry_rl import messages as pb
from quarry_rl.errors import InvalidArgumentError

RENDER_METADATA = {"render_modes": ["rgb_array"], "render_fps": 30}

# Pillow draws hard edges, so the picture is drawn larger and then reduced.
_OVERSAMPLING = 2


def check_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "rgb_array"):
        raise InvalidArgumentError(
            f"render_mode is {mode!r}; use 'rgb_array', which gymnasium.wrappers.HumanRendering "
            "can show in a window"
        )
    return mode


def paint(scene: pb.Scene, size: int = 480) -> NDArray[np.uint8]:
    """The scene as rows of RGB pixels, `size` along its longer side."""
    width, height = scene.right - scene.left, scene.top - scene.bottom
    # Video encoders want even sides.
    sides = [2 * max(1, round(size * side / max(width, height) / 2)) for side in (width, height)]
    image = Image.new("RGB", (sides[0] * _OVERSAMPLING, sides[1] * _OVERSAMPLING), "white")
    scale = size * _OVERSAMPLING / max(width, height)
    canvas = ImageDraw.Draw(image)

    # Lines between cells would hide a board of many.
    if scene.cells and scale >= 8 * _OVERSAMPLING:
        for x in np.arange(1, width) * scale:
            canvas.line([(x, 0), (x, image.height)], "gainsboro", _OVERSAMPLING)
        for y in np.arange(1, height) * scale:
            canvas.line([(0, y), (image.width, y)], "gainsboro", _OVERSAMPLING)

    for shape in scene.shapes:
        pairs = zip(shape.points[::2], shape.points[1::2], strict=True)
        points = [((x - scene.left) * scale, (scene.top - y) * scale) for x, y in pairs]
        colour = f"#{shape.colour:06x}"
        extent = max(shape.size * scale, _OVERSAMPLING)
        if shape.kind == pb.Shape.KIND_LINE:
            canvas.line(points, colour, round(extent), joint="curve")
        elif shape.kind == pb.Shape.KIND_POLYGON:
            canvas.polygon(points, colour)
        elif shape.kind == pb.Shape.KIND_DISC:
            x, y = points[0]
            canvas.ellipse([x - extent, y - extent, x + extent, y + extent], colour)
    return np.array(image.reduce(_OVERSAMPLING))
