"""A user's feature function, which takes the place of the observation."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

FeatureFunction = Callable[[Any], Any]


def feature_values(features: Any, names: Sequence[str] | None = None) -> Any:
    """What a feature function returned, a mapping or a sequence, as numbers in a steady order."""
    if isinstance(features, Mapping):
        by_name = {str(key): value for key, value in features.items()}
        if names is not None and by_name.keys() != set(names):
            raise ValueError(f"The feature function returned the keys {list(by_name)}. Return {list(names)}.")
        features = [by_name[name] for name in names or by_name]
    try:
        values = np.asarray(features, np.float64).ravel()
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The feature function returned {features!r:.80}. Return numbers, in a sequence or a dict."
        ) from error
    if features is None or not len(values) or (names is not None and len(values) != len(names)):
        wanted = "at least one" if names is None else f"{len(names)}, one for each input name, at every step"
        raise ValueError(f"The feature function returned {features!r:.80}. Return numbers: {wanted}.")
    return values
