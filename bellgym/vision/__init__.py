"""From a camera image to a position: estimators that work in scikit-learn's pipelines."""

try:
    import sklearn  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "bellgym.vision needs scikit-learn: pip install 'bellgym[vision]'", name="sklearn"
    ) from error

from bellgym.envs.camera.collect import collect_images
from bellgym.vision.brightness import NormalizeBrightness
from bellgym.vision.neuro_fuzzy import BSplineRegressor
from bellgym.vision.output_related import OutputRelatedFeatures

__all__ = ["BSplineRegressor", "NormalizeBrightness", "OutputRelatedFeatures", "collect_images"]
