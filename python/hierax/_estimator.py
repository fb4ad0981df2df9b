"""What scikit-learn expects of a regressor, without needing it."""

from __future__ import annotations

import inspect
import sys
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._errors import ArgumentError, Error

Self = TypeVar("Self", bound="Regressor")


class Regressor:
    """A subclass keeps its constructor's arguments, untouched, under their own names."""

    _estimator_type = "regressor"

    def predict(self, X: ArrayLike) -> Any:
        raise NotImplementedError

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self: Self, **params: Any) -> Self:
        unknown = params.keys() - self.get_params().keys()
        if unknown:
            raise ArgumentError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        self.__dict__.update(params)
        return self

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The coefficient of determination of the predictions, on this rank's rows."""
        means = self.predict(X)
        values = np.asarray(y, float).reshape(means.shape)
        weights: Any = sample_weight
        left = np.average((values - means) ** 2, weights=weights)
        whole = np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
        return float(1 - left / whole if whole else left == 0)

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())

    def _require_fit(self) -> None:
        """Whoever wants to catch scikit-learn's exception has imported it."""
        if not self.__sklearn_is_fitted__():
            theirs = sys.modules.get("sklearn.exceptions")
            kind: type[Error] = theirs.NotFittedError if theirs else ArgumentError
            raise kind(f"this {type(self).__name__} is not fitted yet: call fit first")
