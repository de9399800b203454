"""random_weights.py FILE...: fills each `float[2,3] w = {...}` of models in text form with seeded numbers."""

import math
import random
import re
import sys
from pathlib import Path


def filled(match):
    count = math.prod(int(size) for size in match[2].split(","))
    return match[1] + "{" + ", ".join(f"{random.gauss(0, 0.3):.3f}" for _ in range(count)) + "}"


for path in map(Path, sys.argv[1:]):
    random.seed(0)
    path.write_text(re.sub(r"(float\[([\d,]+)\] \w+ = )\{\.\.\.\}", filled, path.read_text()))
