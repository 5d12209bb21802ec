"""U45: Li, Li and Wang, "A Fusion Adversarial Underwater Image Enhancement Network with a Public Test
Dataset", 2019."""

from uwbench.datasets._folders import Download

U45 = Download("u45", "https://github.com/IPNUISTlegal/underwater-test-dataset-U45-", "U45").dataset(
    "u45",
    "45 real photos in green, blue and hazy water",
    "b2c50221e4ff61b17c75a6d3e2d70e73b46f50a6454e015a520adb318721244e",
)
