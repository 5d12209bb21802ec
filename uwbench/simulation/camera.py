"""What real cameras add and the paper leaves out."""

from dataclasses import dataclass

from uwbench.simulation.knobs import check_knobs, knob


@dataclass(frozen=True)
class Camera:
    """All off by default, and never switched on by the sampler unless it is given a range for them.

    `blur` is the standard deviation of forward scatter at full turbidity, in hundredths of the picture's width.
    `noise` is the sensor's standard deviation at white, on 0..1. `snow` is particles per thousand cells of a
    256-cell-wide grid.
    """

    blur: float = knob("Blur with distance", 0, (0, 0), (0, 3))
    noise: float = knob("Sensor noise", 0, (0, 0), (0, 0.1))
    snow: float = knob("Marine snow", 0, (0, 0), (0, 10))

    def __post_init__(self) -> None:
        check_knobs(self)
