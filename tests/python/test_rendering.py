from quarry_rl import messages as pb
from quarry_rl.rendering import paint


def test_y_points_up_and_later_shapes_cover_earlier_ones():
    shapes = [
        pb.Shape(kind=pb.Shape.KIND_POLYGON, points=[0, 1, 4, 1, 4, 2, 0, 2], colour=0xFF0000),
        pb.Shape(kind=pb.Shape.KIND_DISC, points=[3, 1.5], size=0.25, colour=0x0000FF),
        pb.Shape(kind=pb.Shape.KIND_LINE, points=[1, 0, 1, 1], size=0.2, colour=0x00FF00),
    ]
    pixels = paint(pb.Scene(right=4, top=2, shapes=shapes), size=400)
    assert pixels.shape == (200, 400, 3)
    seen = [pixels[row, column].tolist() for row in (50, 150) for column in (100, 300)]
    assert seen == [[255, 0, 0], [0, 0, 255], [0, 255, 0], [255, 255, 255]]
