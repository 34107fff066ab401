"""Writes train.csv, new.csv and expected.json. It needs NumPy, pandas, SciPy and statsmodels."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, special, stats

HERE = Path(__file__).parent
ALPHA = 0.1
NAMES = {
    "mean": "prediction",
    "mean_se": "std_error",
    "mean_ci_lower": "confidence_lower",
    "mean_ci_upper": "confidence_upper",
    "obs_ci_lower": "prediction_lower",
    "obs_ci_upper": "prediction_upper",
}


def draw(rows, rng):
    x, z = rng.uniform(0.5, 3, rows).round(2), rng.normal(0, 1, rows).round(2)
    g = np.resize(["a", "b", "c"], rows)
    h = np.resize(["01", "01", "1", "1"], rows)
    table = pd.DataFrame({"x": x, "z": z, "g": g, "h": h, "n": rng.integers(3, 12, rows)})
    table["y"] = np.exp(1 + 0.3 * x + 0.2 * z * (g == "b") + rng.normal(0, 0.2, rows)).round(3)
    table["count"] = rng.poisson(table.n * np.exp(0.3 * z - 0.2 * x))
    table["hits"] = rng.binomial(table.n, special.expit(z - 0.3 * x))
    table["won"] = np.where(rng.random(rows) < special.expit(z), "yes", "no")
    table["kind"] = np.array(["hi", "lo", "mid"])[
        (np.c_[z, -z, 0 * z] + rng.gumbel(size=(rows, 3))).argmax(1)
    ]
    table["level"] = (5 * np.exp(-0.7 * x) + rng.normal(0, 0.1, rows)).round(3)
    return table


def frame(fit, new, **more):
    return fit.get_prediction(new, **more).summary_frame(alpha=ALPHA).rename(columns=NAMES)


def glm(formula, family, train, **more):
    return smf.glm(formula, train, family=family, **more).fit(tol=1e-14)


def logistic(train, new):
    found = frame(glm("I(1 * (won == 'yes')) ~ z + g", sm.families.Binomial(), train), new)
    found["probability[no]"], found["probability[yes]"] = 1 - found.prediction, found.prediction
    return found.assign(prediction=np.where(found.prediction > 0.5, "yes", "no"))


def softmax(train, new):
    """The delta method on the log-odds of the likeliest class, with its gradient by complex steps."""
    classes = np.array(["hi", "lo", "mid"])
    fit = sm.MNLogit(train.kind, sm.add_constant(train[["x", "z"]])).fit(tol=1e-14, disp=0)
    rows = sm.add_constant(new[["x", "z"]]).to_numpy()
    chances = fit.predict(rows)
    best = chances.argmax(1)

    def log_odds(theta):
        odds = np.exp(np.c_[np.zeros(len(rows)), rows @ theta.reshape(2, -1).T])
        own = odds[np.arange(len(rows)), best]
        return np.log(own / (odds.sum(1) - own))

    theta = fit.params.to_numpy().T.ravel()
    slopes = np.array([log_odds(theta + 1e-30j * step).imag * 1e30 for step in np.eye(6)]).T
    spread = np.sqrt((slopes @ fit.cov_params().to_numpy() * slopes).sum(1))
    reach, top = stats.norm.isf(ALPHA / 2) * spread, chances.max(1)
    found = pd.DataFrame(chances, columns=[f"probability[{name}]" for name in classes])
    return found.assign(
        prediction=classes[best],
        std_error=spread * top * (1 - top),
        confidence_lower=special.expit(log_odds(theta) - reach),
        confidence_upper=special.expit(log_odds(theta) + reach),
    )


def curve(train, new):
    """Least squares on the tangent plane at the optimum is the delta method."""

    def tangent(x, a, k):
        return np.c_[np.exp(-k * x), -a * x * np.exp(-k * x)]

    (a, k), _ = optimize.curve_fit(
        lambda x, a, k: a * np.exp(-k * x), train.x, train.level, jac=tangent, xtol=1e-15, ftol=1e-15
    )
    return frame(sm.OLS(train.level, tangent(train.x, a, k)).fit(), tangent(new.x, a, k))


def likelihood(train, new):
    return pd.DataFrame({"prediction": stats.expon(scale=train.x.mean()).logpdf(new.x)})


def cases(train, new):
    poisson = glm("count ~ x + z", sm.families.Poisson(), train, offset=np.log(train.n))
    weighted = smf.wls("y ~ x", train, weights=train.n).fit()
    robust = smf.ols("y ~ x + z", train).fit(cov_type="HC1", use_t=True)
    return {
        "linear": (
            "--target log(y) --features x,x^2,g,z:g,h --categorical h --baseline g=b",
            frame(smf.ols("np.log(y) ~ x + I(x**2) + g + z:g + h", train).fit(), new),
        ),
        "crossed": (
            "--target y --features g,won,g:won,x,x:g:won",
            frame(smf.ols("y ~ g*won + x + x:g:won", train).fit(), new),
        ),
        "weighted": ("--target y --features x --weights n", frame(weighted, new, weights=1)),
        "robust": ("--target y --features x,z --robust", frame(robust, new)),
        "logistic": ("--target won --features z,g --model logistic", logistic(train, new)),
        "binomial": (
            "--target hits --trials n --features x,z --model logistic",
            frame(glm("hits + I(n - hits) ~ x + z", sm.families.Binomial(), train), new),
        ),
        "poisson": (
            "--target count --features x,z --offset log(n) --model poisson",
            frame(poisson, new, offset=np.log(new.n)),
        ),
        "softmax": ("--target kind --features x,z --model logistic", softmax(train, new)),
        "curve": ("--curve level~a*exp(-k*x)", curve(train, new)),
        "likelihood": ("--loglik log(rate)-rate*x", likelihood(train, new)),
    }


def main():
    rng = np.random.default_rng(5)
    train, new = draw(60, rng), draw(4, rng)
    train.to_csv(HERE / "train.csv", index=False)
    new[["won", "n", "h", "g", "z", "x"]].to_csv(HERE / "new.csv", index=False)
    lines = [
        f"{json.dumps(name)}: {json.dumps({'fit': words, 'columns': found.to_dict('list')})}"
        for name, (words, found) in cases(train, new).items()
    ]
    (HERE / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
