"""Simulated classes, whose students differ from one another."""

import numpy as np
import pandas as pd


def simulated_class(seed, effect=0.0, students=16, points=6):
    """Each student has a level of their own. `effect` is added to the answers in framing b."""
    rng = np.random.default_rng(seed)
    student, point = np.divmod(np.arange(students * points), points)
    second = rng.permutation(np.arange(students) % 2)[student]
    x = point / (points - 1)
    action = 0.3 + 0.2 * x + effect * second + rng.normal(0, 0.15, students)[student]
    action = np.clip(action + rng.normal(0, 0.05, len(x)), 0, 1)
    return pd.DataFrame({"student": student, "framing": np.where(second, "b", "a"), "x": x, "action": action})
