"""The survey's cases of built-in models, their methods and their files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from survey_case import DIRECT, Case, Peer
from survey_fits import Fit, Judged, Prediction
from survey_solvers import NORMAL_EQUATIONS, QR, scikit, scipy
from survey_tables import Shape
from survey_tasks import (
    EPOCHS,
    best_lasso,
    best_ridge,
    by_network,
    by_sgd,
    drawn,
    held_out,
    profiles,
    ratio_test,
)


def direct(name: str, solve: Callable[..., Any]) -> tuple[Peer, ...]:
    return (Peer(name, solve, DIRECT),)


def network(name: str, shape: Shape, family: str, hidden: list[int], batch: int) -> Case:
    options = {"model": "mlp", "hidden": hidden, "epochs": EPOCHS, "batch_size": batch}
    return Judged(
        name, shape, family, options, peers=direct("scikit-learn", partial(by_network, hidden, batch))
    )


ODD, NARROW, BROAD = Shape(30_011, 37), Shape(300_007, 3), Shape(5003, 301, "float32")
FAT, SMALL = Shape(203, 3001, grows=("columns",)), Shape(5003, 13)
LEVELS = Shape(20_011, 3, "CSV", (7, 53, 301))
MANY_LEVELS = Shape(30_011, 3, "CSV", (1009, 211), grows=("rows", "levels"))
WORDS = Shape(5003, 10_007, "LIBSVM", entries=31, grows=("rows", "columns"))
ERRORS, RIDGE, LASSO = {"std_errors": True}, {"prior": "normal:0.3"}, {"prior": "laplace:0.05"}
MAIN, FAMILIES = ("linear", "logistic"), ("linear", "logistic", "poisson", "softmax")
TEXTS = (
    "CSV",
    "17 digits",
    "exponents",
    "quoted",
    "decimal commas",
    "tabs",
    "gaps",
    "dates",
    "gzip",
    "zstd",
    "shards",
)
VARIANTS: dict[str, tuple[Shape, dict[str, Any], tuple[str, ...]]] = {
    "odd width": (ODD, {}, FAMILIES),
    "three columns": (NARROW, {}, FAMILIES),
    "float32": (BROAD, {}, FAMILIES[:3]),
    "column order": (replace(ODD, form="column order"), {}, MAIN),
    "int16": (replace(ODD, form="int16"), {}, MAIN[:1]),
    "weights": (ODD, {"weights": "w.npy"}, MAIN),
    "standard errors": (BROAD, ERRORS, MAIN),
    "robust errors": (ODD, {"robust": True}, MAIN),
    "clustered errors": (ODD, {"cluster": "g.npy"}, MAIN[:1]),
    "AVX2": (BROAD, {"kernels": "avx2"}, MAIN),
    "categories": (LEVELS, {}, ("linear", "poisson")),
    "many categories, normal prior": (MANY_LEVELS, RIDGE, MAIN),
    "more columns than rows, normal prior": (FAT, RIDGE, MAIN),
    "more columns than rows, Laplace prior": (FAT, {"prior": "laplace:0.02"}, MAIN),
    "Laplace prior": (BROAD, LASSO, FAMILIES[:3]),
    "sparse, normal prior": (WORDS, RIDGE, FAMILIES[:3]),
    "sparse, Laplace prior": (WORDS, {"prior": "laplace:0.3"}, MAIN),
}
METHODS = {
    "cg": "CG",
    "bfgs": "BFGS",
    "lbfgs": "L-BFGS-B",
    "newton": "trust-exact",
    "trust-region": "trust-exact",
}
METHODS |= dict.fromkeys(("gd", "momentum"), "CG")
SGD, NOISY = direct("scikit-learn SGD", by_sgd), 0.15

CASES: list[Case] = [
    *(
        Fit(f"{family}, {name}", shape, family, options)
        for name, (shape, options, families) in VARIANTS.items()
        for family in families
    ),
    *(Fit(f"file, {form}", Shape(20_011, 19, form), "linear", front="command") for form in TEXTS),
    Fit("file, remarks", Shape(50_021, 3, "remarks"), "linear", {"exclude": "remark"}, front="command"),
    Fit("file, wide", replace(FAT, form="CSV", columns=1501), "linear", RIDGE, front="command"),
    Fit("file, categories", replace(LEVELS, rows=50_021), "linear", front="command"),
    Fit("file, LIBSVM", WORDS, "logistic", RIDGE, front="command"),
    Fit("file, .npy", replace(ODD, rows=100_003), "linear", front="command"),
    *(
        Fit(f"Python, {form}", replace(ODD, form=form), "linear", front="Python")
        for form in ("float64", "pandas")
    ),
    *(
        Fit(f"Python, {form} levels", replace(LEVELS, form=form), "linear", front="Python")
        for form in ("pandas", "polars")
    ),
    Fit("Python, CSR", replace(WORDS, form="CSR"), "logistic", RIDGE, front="Python"),
    Fit("fit by normal", ODD, "linear", {"method": "normal"}),
    Fit("fit by qr", ODD, "linear", {"method": "qr"}, peers=(QR,)),
    *(
        Fit(f"fit by {own}", SMALL, "logistic", {"method": own}, peers=(scipy(METHODS[own]),))
        for own in METHODS
    ),
    *(
        Judged(
            f"fit by {method}, {name}",
            shape,
            family,
            {"method": method, "epochs": EPOCHS, **more},
            peers=SGD,
            accuracy=NOISY,
        )
        for method in ("sgd", "adam")
        for name, shape, family, more in (("dense", ODD, "linear", {}), ("sparse", WORDS, "logistic", RIDGE))
    ),
    network("mlp, regression", SMALL, "linear", [37, 19], 50),
    network("mlp, classes", replace(BROAD, rows=1009), "softmax", [101], 100),
    network("mlp, sparse", replace(WORDS, rows=503, columns=1009), "logistic", [33], 64),
    *(
        Judged(
            f"{family}, cross-validated",
            replace(ODD, rows=10_007),
            family,
            {"cross_validate": True},
            peers=(Peer(peer.name, partial(held_out, peer), peer.tolerances),),
            accuracy=NOISY,
        )
        for family, peer in (("linear", NORMAL_EQUATIONS), ("logistic", scikit("newton-cholesky")))
    ),
    Judged(
        "logistic, test",
        ODD,
        "logistic",
        {"test": ["x1", "x2"]},
        peers=(Peer("scikit-learn", ratio_test),),
        accuracy=1e-4,
    ),
    Judged(
        "logistic, profile",
        SMALL,
        "logistic",
        {"profile": True},
        peers=direct("NumPy", profiles),
        accuracy=1e-4,
    ),
    *(
        Judged(
            f"{family}, {prior}, {name}",
            shape,
            family,
            {"prior": prior},
            peers=direct("scikit-learn", peer),
            accuracy=NOISY,
        )
        for family, prior, peer, name, shape in (
            ("linear", "normal:cv", best_ridge, "tall", replace(ODD, rows=10_007)),
            ("linear", "normal:cv", best_ridge, "wide", FAT),
            ("logistic", "normal:cv", best_ridge, "tall", SMALL),
            ("linear", "laplace:cv", best_lasso, "tall", replace(ODD, rows=10_007)),
            ("linear", "laplace:cv", best_lasso, "wide", replace(FAT, rows=101, columns=503)),
        )
    ),
    *(
        Judged(
            f"picture of a fit, {kind}",
            SMALL,
            "linear",
            {"plot": f"fit.{kind}"},
            front="command",
            peers=direct("Matplotlib", partial(drawn, f"peer.{kind}")),
        )
        for kind in ("png", "svg", "pdf")
    ),
    *(Prediction(f"predict, {family}", ODD, family) for family in ("linear", "logistic", "softmax")),
    Prediction("predict, standard errors", replace(BROAD, form="float64"), "linear", ERRORS),
    Prediction("predict, CSV", Shape(20_011, 19, "CSV"), "poisson"),
    Prediction("predict, categories", LEVELS, "linear"),
    Prediction("predict, LIBSVM", WORDS, "logistic", RIDGE),
]
