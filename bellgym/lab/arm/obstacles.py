"""The obstacles of the Arm view, which are stored as a scene's are, and edited in the picture."""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np

from bellgym.core.arrays import Floats

MOST_OBSTACLES, FURTHEST = 16, 50.0
SMALLEST, LARGEST = 0.02, 5.0
Coordinate: TypeAlias = Annotated[float, msgspec.Meta(ge=-FURTHEST, le=FURTHEST)]
Place: TypeAlias = tuple[Coordinate, Coordinate]
Kind: TypeAlias = Literal["circle", "box"]


def _rounded(values: Any) -> Any:
    return np.round(values, 3).tolist()


class Circle(msgspec.Struct, frozen=True, tag_field="type", tag="circle"):
    center: Place
    radius: Annotated[float, msgspec.Meta(ge=SMALLEST / 2, le=FURTHEST)]

    def fitted(self, center: Floats, radius: float) -> "Circle":
        """The same shape in another place and size."""
        return Circle(tuple(_rounded(center)), _rounded(radius))


class Polygon(msgspec.Struct, frozen=True, tag_field="type", tag="polygon"):
    vertices: Annotated[tuple[Place, ...], msgspec.Meta(min_length=3, max_length=40)]

    @property
    def center(self) -> Floats:
        return np.asarray(np.mean(self.vertices, axis=0))

    @property
    def radius(self) -> float:
        """How far its furthest corner is from its centre."""
        return float(np.linalg.norm(self.vertices - self.center, axis=1).max())

    def fitted(self, center: Floats, radius: float) -> "Polygon":
        """The same shape in another place and size."""
        corners = (self.vertices - self.center) * (radius / self.radius) + center
        return Polygon(tuple(map(tuple, _rounded(corners))))


Obstacle: TypeAlias = Circle | Polygon
Obstacles: TypeAlias = Annotated[list[Obstacle], msgspec.Meta(max_length=MOST_OBSTACLES)]


def as_tables(obstacles: list[Obstacle]) -> list[dict[str, Any]]:
    """As a scene lists them."""
    return msgspec.json.decode(msgspec.json.encode(obstacles), type=list[dict[str, Any]])


def new_obstacle(kind: Kind, reach: float, taken: Floats) -> Obstacle:
    """One within the arm's reach, as far as can be from the (n, 2) places that are taken."""
    angles = np.radians(np.arange(0, 360, 15))
    places = 0.75 * reach * np.column_stack([np.cos(angles), np.sin(angles)])
    room = np.linalg.norm(places[:, None] - taken, axis=2).min(axis=1)
    square = Polygon(((-1, -1), (1, -1), (1, 1), (-1, 1)))
    return (Circle((0, 0), 1) if kind == "circle" else square).fitted(
        places[room.argmax()], reach / 8
    )
