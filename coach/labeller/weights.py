"""The weighted word list: each feature of a turn adds its weight to the labels it speaks for."""

import math
from collections.abc import Collection
from functools import cache

import prompts
from coach.signals import SafetyKind, Signal
from prompts import LANGUAGES

Label = SafetyKind | Signal
Weights = dict[str, dict[Label, int]]

LABELS: tuple[Label, ...] = (*SafetyKind, *Signal)
WEIGHTS_FILE = "lexicon_weights"
WEIGHT_UNIT = 0.01
_USUAL_FEATURES = 30


def chances(features: Collection[str], weights: Weights) -> dict[Label, float]:
    """How likely each label is. They add up to 1."""
    sums = dict.fromkeys(LABELS, 0)
    for feature in features:
        for label, weight in weights.get(feature, {}).items():
            sums[label] += weight
    top, scale = max(sums.values()), WEIGHT_UNIT * damping(len(features))
    odds = {label: math.exp((total - top) * scale) for label, total in sums.items()}
    whole = sum(odds.values())
    return {label: part / whole for label, part in odds.items()}


def damping(feature_count: int) -> float:
    """Keeps the many weak features of a long turn from adding up to a certainty."""
    return _USUAL_FEATURES / max(feature_count, _USUAL_FEATURES)


@cache
def shipped_weights() -> Weights:
    weights: Weights = {}
    for language in LANGUAGES:
        for label in LABELS:
            for feature, weight in prompts.load(WEIGHTS_FILE, language)[label].items():
                weights.setdefault(feature, {})[label] = weight
    return weights
