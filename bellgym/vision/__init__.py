"""From a camera image to a position: estimators that work in scikit-learn's pipelines."""

from bellgym.core.extras import require

require("sklearn", "vision")

from bellgym.envs.camera.collect import collect_images  # noqa: E402
from bellgym.vision.brightness import NormalizeBrightness  # noqa: E402
from bellgym.vision.neuro_fuzzy import BSplineRegressor  # noqa: E402
from bellgym.vision.output_related import OutputRelatedFeatures  # noqa: E402

__all__ = ["BSplineRegressor", "NormalizeBrightness", "OutputRelatedFeatures", "collect_images"]
