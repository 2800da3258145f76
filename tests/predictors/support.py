import numpy as np

import predictors


def fed(name, t_s, positions, context=None, **options):
    predictor = predictors.create(name, channels=np.shape(positions)[1], **options)
    for t, position in zip(t_s, positions, strict=True):
        predictor.observe(t, position, context)
    return predictor


def reaching(t_s, seed=0):
    """Overlapping minimum-jerk reaches, in metres."""
    random = np.random.default_rng(seed)
    starts_s, lengths_s = np.cumsum(random.uniform(0.3, 0.9, 200)) - 1, random.uniform(0.7, 1.3, 200)
    share = ((np.asarray(t_s)[:, None] - starts_s) / lengths_s).clip(0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2) @ np.diff(random.normal(0, 0.03, (201, 3)), axis=0)
