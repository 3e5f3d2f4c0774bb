"""A split by whole blasts that comes as near as it can to a given share of the rows."""

import numpy as np

from blastkit.data.study import Study

_MIN_HELD_ROWS = 4
_MAX_DRAWS = 20


def split_to_share(study: Study, held_share: float, seed: int) -> tuple[Study, Study]:
    """The kept and the held-out study. :meth:`Study.split` counts blasts; this counts rows.

    Blasts are drawn at random and held out while they fit, and a draw that falls short is made
    again. At least two are held out wherever there are eight, so that no score rests on one shot.
    """
    sizes = np.bincount(study.groups)
    wanted = max(round(held_share * len(study)), _MIN_HELD_ROWS)
    fewest = 2 if len(sizes) >= 8 else 1
    rng = np.random.default_rng(seed)
    for _ in range(_MAX_DRAWS):
        held: list[int] = []
        room = wanted
        for blast in rng.permutation(len(sizes))[:-1].tolist():
            if sizes[blast] <= room or len(held) < fewest:
                held.append(blast)
                room -= int(sizes[blast])
        if room <= 0:
            break
    is_held = np.isin(study.groups, held)
    return study.rows(np.flatnonzero(~is_held)), study.rows(np.flatnonzero(is_held))
