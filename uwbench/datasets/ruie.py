"""RUIE: Liu et al., "Real-world Underwater Enhancement: Challenges, Benchmarks, and Solutions", IEEE TCSVT, 2020."""

from uwbench.datasets._folders import Download

_ADDRESS = "https://github.com/dlut-dimt/Realworld-Underwater-Image-Enhancement-RUIE-Benchmark"
RUIE = Download("ruie", _ADDRESS, "RUIE/UCCS").dataset(
    "ruie",
    "RUIE's 300 frames with a blue, blue-green or green cast",
    "ae86233ee84d26cf43c297f73f73334f6d103f8043f43b2f38f1b23916cceaf9",
)
