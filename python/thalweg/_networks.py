"""scikit-learn's multi-layer perceptrons."""

import math
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._columns import as_array
from ._errors import InputError
from ._estimator import Classifier, Estimator, Floats, ManyOutputs, target_array, weight_array
from ._fit import PRIORS, SCHEDULES, TASKS, layers, switch
from ._options import METHODS, choice, positive
from ._sklearn import RegressorMixin
from ._tables import Table, is_sparse

Seed = int | np.random.RandomState | np.random.Generator | None

_ACTIVATIONS = ("relu", "tanh", "logistic", "identity")  # as tw_activation
_DEFAULT_BATCH = 200
_SCHEDULES = {"constant": "constant", "invscaling": "inverse-sqrt", "adaptive": "linear"}


def _seed(random_state: Seed) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes((random_state or np.random).bytes(8))
    return random_state


def _pooled(X: Any, y: NDArray[Any], weights: Floats | None) -> tuple[Any, NDArray[Any], Floats]:
    """Equal rows as one, with their total weight, and in an order of their own. In a single batch that
    changes only the rounding of float32, by which the network would otherwise depend on how the same sample
    was listed."""
    X = X.tocsr() if is_sparse(X) else as_array(X)
    if is_sparse(X):
        cells = [X.indices[a:b].tobytes() + X.data[a:b].tobytes() for a, b in pairwise(X.indptr)]
    else:
        cells = [row.tobytes() for row in X]
    keys = np.array(
        [repr(target).encode() + row for target, row in zip(y.tolist(), cells, strict=True)], dtype=object
    )
    _, first, pool = np.unique(keys, return_index=True, return_inverse=True)
    return X[first], y[first], np.bincount(pool, weights).astype(float)


class _Network(Estimator):
    def __init__(
        self,
        hidden_layer_sizes: ArrayLike = (100,),
        activation: Literal["relu", "tanh", "logistic", "identity"] = "relu",
        *,
        solver: Literal["adam", "sgd", "lbfgs"] = "adam",
        alpha: float = 1e-4,
        batch_size: int | Literal["auto"] = "auto",
        learning_rate: Literal["constant", "invscaling", "adaptive"] = "constant",
        learning_rate_init: float = 1e-3,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Seed = None,
        tol: float = 1e-4,
        verbose: bool = False,
        momentum: float = 0.9,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.momentum = momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change

    def _stochastic_options(self, rows: int) -> dict[str, Any]:
        choice("learning_rate", self.learning_rate, tuple(_SCHEDULES))
        options = {
            "batch_size": min(rows, _DEFAULT_BATCH if self.batch_size == "auto" else self.batch_size),
            "learning_rate": positive("learning_rate_init", self.learning_rate_init),
            "no_shuffle": not self.shuffle,
            "patience": positive("n_iter_no_change", min(self.n_iter_no_change, self.max_iter)),
        }
        positive("batch_size", options["batch_size"])
        if self.early_stopping:
            options["validate"] = switch(True)
            options["validation_share"] = positive("validation_fraction", self.validation_fraction)
        if self.solver == "sgd":
            options |= {
                "momentum": self.momentum,
                "schedule": SCHEDULES.index(_SCHEDULES[self.learning_rate]),
            }
        return options

    def _options(self, rows: int, task: str) -> dict[str, Any]:
        choice("solver", self.solver, ("adam", "sgd", "lbfgs"))
        if not 0 <= self.alpha < math.inf:
            raise InputError(f"alpha must be 0 or more, not {self.alpha!r}")
        options = {
            "hidden": layers(self.hidden_layer_sizes),
            "activation": choice("activation", self.activation, _ACTIVATIONS),
            "task": TASKS.index(task),
            "method": METHODS.index(self.solver),
            "epochs": positive("max_iter", self.max_iter),
            "tol": self.tol or 1e-300,  # the library takes 0 for its default
            "seed": _seed(self.random_state),
            "validate": switch(False),
            **({} if self.solver == "lbfgs" else self._stochastic_options(rows)),
        }
        if self.alpha > 0:  # scikit-learn adds the whole penalty to the loss of each batch
            precision = self.alpha * rows / options.get("batch_size", rows)
            options |= {"prior": PRIORS.index("normal"), "prior_scale": precision**-0.5}
        return options

    def _prepare(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, task: str
    ) -> tuple[Table, NDArray[Any], Floats | None, dict[str, Any]]:
        table = self._table(X, fitting=True)
        rows = table.rows
        if rows == 1:
            raise InputError("a network cannot learn from 1 sample")
        targets, weights = target_array(y, rows, many=task == "regression"), weight_array(sample_weight, rows)
        options = self._options(rows, task)
        is_small = (
            options.get("batch_size", rows) == rows <= _DEFAULT_BATCH
            and self.n_features_in_ <= _DEFAULT_BATCH
        )
        if (
            is_small
            and not (self.early_stopping or table.is_frame)
            and (weights is None or weights.min() >= 0)
        ):
            X, targets, weights = _pooled(X, targets, weights)
            table = Table.of_matrix(X)
        return table, targets, weights, options

    def _layers(self) -> list[tuple[Floats, Floats]]:
        """The weights and biases, with the library's scaling of the inputs and the target folded in."""
        stored, centres, scales, target_centre, target_scale = _core.network_weights(self.result_._handle)
        biases = [np.frombuffer(cells, np.float32).astype(float) for cells, _ in stored]
        weights = [
            np.frombuffer(cells, np.float32).astype(float).reshape(-1, len(bias))
            for (_, cells), bias in zip(stored, biases, strict=True)
        ]
        weights[0] *= np.frombuffer(scales)[:, np.newaxis]
        biases[0] -= np.frombuffer(centres) @ weights[0]
        weights[-1], biases[-1] = (
            self._outputs(weights[-1] / target_scale),
            self._outputs(biases[-1] / target_scale + target_centre),
        )
        return list(zip(weights, biases, strict=True))

    def _outputs(self, cells: Floats) -> Floats:
        """In scikit-learn's order."""
        return cells

    @property
    def coefs_(self) -> list[Floats]:
        """A copy of each layer's weights, inputs by outputs, for X and y as they were given."""
        return [weights for weights, _ in self._layers()]

    @property
    def intercepts_(self) -> list[Floats]:
        """A copy of each layer's biases."""
        return [biases for _, biases in self._layers()]

    @property
    def n_layers_(self) -> int:
        return len(self._layers()) + 1

    _LOSS_FACTOR = 1.0  # scikit-learn's loss for the library's

    def _record(self) -> dict[str, Any]:
        return self.result_.network or {}

    @property
    def loss_curve_(self) -> list[float]:
        """The training loss of each epoch, without the penalty."""
        return [self._LOSS_FACTOR * epoch["loss"] for epoch in self._record()["epochs"]]

    @property
    def loss_(self) -> float:
        """The training loss of the final weights, without the penalty."""
        return float(self._LOSS_FACTOR * self._record()["loss"])

    @property
    def n_iter_(self) -> int:
        """The epochs that ran."""
        return max(len(fit.network["epochs"]) for fit in self._fitted() if fit.network)


class MLPRegressor(RegressorMixin, _Network, ManyOutputs):
    """A network for numbers, with the main parameters of `sklearn.neural_network.MLPRegressor`.

    The inputs and the target are scaled inside, and `alpha` and `learning_rate_init` refer to the scaled
    network. Each column of y gets a network of its own."""

    _LOSS_FACTOR = 0.5

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X is a matrix, dense or sparse, or a table, whose text and categorical columns become levels."""
        table, targets, weights, options = self._prepare(X, y, sample_weight, "regression")
        self._run_each(table, "mlp", targets, weights, options)
        return self


class MLPClassifier(_Network, Classifier):
    """A network for classes, with the main parameters of `sklearn.neural_network.MLPClassifier`.

    The inputs are scaled inside, and `alpha` and `learning_rate_init` refer to the scaled network."""

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """X is a matrix, dense or sparse, or a table, whose text and categorical columns become levels."""
        table, labels, weights, options = self._prepare(X, y, sample_weight, "classification")
        self._fits = [self._run(table, "mlp", self._encode(labels, table.rows), weights, options)]
        return self

    def _outputs(self, cells: Floats) -> Floats:
        places = self._places()
        if len(places) == 2:
            return cells if places[0] < places[1] else -cells
        return cells[..., np.argsort(places)]
