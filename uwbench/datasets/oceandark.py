"""OceanDark: Porto Marques et al., "A Contrast-Guided Approach for the Enhancement of Low-Lighting Underwater
Images", Journal of Imaging, 2019."""

from uwbench.datasets._folders import Download

OCEANDARK = Download("oceandark", "https://sites.google.com/view/oceandark/home", "OceanDark").dataset(
    "oceandark", "37 of OceanDark's 183 lamp-lit deep-sea frames"
)
