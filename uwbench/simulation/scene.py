"""Water, lighting and camera together."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from uwbench.simulation.camera import Camera
from uwbench.simulation.knobs import knobs_of
from uwbench.simulation.lighting import Lighting
from uwbench.simulation.water import Water

KNOBS = knobs_of(Water) | knobs_of(Lighting) | knobs_of(Camera)
COLUMN = {name: column for column, name in enumerate(KNOBS)}


@dataclass(frozen=True)
class Scene:
    """Everything but the photo. A batch of scenes is a matrix with one row each and the columns of `KNOBS`."""

    water: Water = field(default_factory=Water)
    lighting: Lighting = field(default_factory=Lighting)
    camera: Camera = field(default_factory=Camera)

    @classmethod
    def of(cls, values: Mapping[str, float]) -> "Scene":
        """The scene with these knobs set and the others at their defaults."""

        def build(part: Any) -> Any:
            return part(**{name: values[name] for name in knobs_of(part) if name in values})

        return cls(build(Water), build(Lighting), build(Camera))

    @classmethod
    def from_row(cls, row: Iterable[float]) -> "Scene":
        return cls.of(dict(zip(KNOBS, map(float, row), strict=True)))

    def values(self) -> dict[str, float]:
        return asdict(self.water) | asdict(self.lighting) | asdict(self.camera)

    def row(self) -> list[float]:
        return list(self.values().values())
