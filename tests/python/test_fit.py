"""fit against the command line, on every kind of data, and the models that pass between them."""

import csv
import datetime
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.sparse

import thalweg


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "area": rng.uniform(30, 200, 120),
            "rooms": rng.integers(1, 6, 120),
            "town": rng.choice(["Nice", "Paris", "Évry"], 120),
            "lift": rng.random(120) < 0.5,
            "sold": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 400, 120), "D"),
        }
    )
    frame["price"] = 3 * frame.area + 40 * (frame.town == "Paris") + rng.normal(0, 20, 120)
    frame.loc[3, "area"], frame.loc[5, "town"], frame.loc[8, "sold"] = np.nan, None, pd.NaT
    return frame


@pytest.fixture
def file(houses, tmp_path):
    houses.to_csv(tmp_path / "houses.csv", index=False)
    return tmp_path / "houses.csv"


def assert_same(fit, answer):
    assert list(fit.estimates) == [term["name"] for term in answer["terms"]]
    for key in ("estimate", "std_error", "p_value", "lower"):
        np.testing.assert_allclose(
            fit.terms[key], np.array([term[key] for term in answer["terms"]], float), 1e-8
        )
    for key in ("status", "rows_used", "rows_dropped", "deviance", "log_likelihood"):
        assert getattr(fit, key) == pytest.approx(np.nan if answer[key] is None else answer[key], nan_ok=True)


KINDS = {
    "pandas": lambda frame: frame,
    "pandas categories": lambda frame: frame.astype(
        {"town": pd.CategoricalDtype(["Évry", "Lyon", "Paris", "Nice"])}
    ),
    "pandas objects": lambda frame: frame.astype(object),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas in a zone": lambda frame: frame.assign(
        sold=frame.sold.dt.tz_localize("UTC").dt.tz_convert(datetime.timezone(datetime.timedelta(hours=9)))
    ),
    "polars": pl.from_pandas,
    "polars categories": lambda frame: pl.from_pandas(frame).cast({"town": pl.Categorical, "sold": pl.Date}),
    "Arrow": pa.table,
    "Arrow in chunks": lambda frame: pa.concat_tables(
        pa.table(part.astype({"town": "category"}).reset_index(drop=True)) for part in (frame[:2], frame[2:])
    ),
    "lists": lambda frame: pa.table(frame).to_pydict(),
    "lists with pandas' NA": lambda frame: {
        name: list(cells) for name, cells in frame.convert_dtypes().items()
    },
    "records": lambda frame: frame.to_records(index=False),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_command_lines_answer(kind, houses, file, command_line):
    answer = json.loads(command_line("fit", file, "--target", "price", "--json", "--quiet"))
    assert answer["rows_dropped"] == 3
    assert_same(thalweg.fit(KINDS[kind](houses), "price"), answer)


@pytest.mark.parametrize("kind", ["pandas", "polars"])
def test_a_tables_own_column_is_no_feature_too(kind, houses):
    frame = KINDS[kind](houses)
    by_name = thalweg.fit(frame, "price", weights="rooms")
    assert thalweg.fit(frame, frame["price"], weights=frame["rooms"]).estimates == by_name.estimates
    assert "rooms" in thalweg.fit(frame, "price", weights=frame["rooms"] * 2).estimates


@pytest.mark.parametrize("kind", ["pandas", "polars", "Arrow", "lists"])
@pytest.mark.parametrize("cell", [[1, 2], {"a": 1}])
def test_a_nested_column_is_left_out(kind, cell, houses):
    with pytest.warns(UserWarning, match="'tags' holds lists or records"):
        fit = thalweg.fit(KINDS[kind](houses.assign(tags=[cell] * len(houses))), "price")
    assert fit.estimates == pytest.approx(thalweg.fit(houses, "price").estimates)


@pytest.mark.parametrize("schedule", ["constant", "linear", "cubic", "cosine", "inverse", "inverse-sqrt"])
def test_each_schedule_is_the_command_lines(schedule, file, command_line):
    words = f"--target price --epochs 2 --schedule {schedule} --json --quiet".split()
    assert_same(
        thalweg.fit(file, "price", epochs=2, schedule=schedule), json.loads(command_line("fit", file, *words))
    )


def test_no_momentum_is_not_taken_for_the_default(houses):
    def objective(method, momentum):
        return thalweg.fit(houses, "price", method=method, epochs=3, momentum=momentum).objective

    assert objective("sgd", 0) == objective("sgd", None)
    assert objective("adam", 0) == pytest.approx(objective("adam", 1e-9)) != objective("adam", None)


def test_a_picture_of_stochastic_descent_shows_its_steps(houses):
    picture = thalweg.fit(houses, "price", features="area", method="sgd", epochs=3).plot().render("svg")
    assert len(picture) > len(thalweg.fit(houses, "price", features="area").plot().render("svg"))


def test_shards_are_one_table(houses, file, tmp_path):
    shards = [tmp_path / f"part-{k}.csv" for k in range(3)]
    for shard, part in zip(shards, (houses[:7], houses[:0], houses[7:]), strict=True):
        part.to_csv(shard, index=False)
    whole = thalweg.fit(file, "price")
    for data in (shards, tmp_path / "part-*.csv"):
        assert thalweg.fit(data, "price", memory=1 << 26).estimates == pytest.approx(whole.estimates)
        np.testing.assert_array_equal(whole.predict(data), whole.predict(file))


def test_a_matrix_of_another_width_is_not_predicted():
    with pytest.raises(thalweg.InputError, match="3 columns, and the fit's had 1"):
        thalweg.fit([1, 2, 3], [1, 2, 4]).predict(np.eye(3))


def test_parquet_and_xlsx(houses, tmp_path):
    houses.to_parquet(tmp_path / "h.parquet")
    houses.to_excel(tmp_path / "h.xlsx", index=False)
    expected = pytest.approx(thalweg.fit(houses, "price").estimates)
    assert thalweg.fit(pl.read_parquet(tmp_path / "h.parquet"), "price").estimates == expected
    assert thalweg.fit(pyarrow.parquet.read_table(tmp_path / "h.parquet"), "price").estimates == expected
    assert thalweg.fit(pd.read_excel(tmp_path / "h.xlsx"), "price").estimates == expected


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        (
            {"target": "log(price)", "features": ["area^2", "town:rooms"], "robust": True},
            "--target log(price) --features area^2,town:rooms --robust",
        ),
        (
            {"target": "town", "model": "logistic", "prior": "normal:2", "exclude": "sold"},
            "--target town --model logistic --prior normal:2 --exclude sold",
        ),
        (
            {
                "target": "rooms",
                "model": "poisson",
                "offset": "log(area)",
                "baseline": {"town": "Paris"},
                "level": 0.9,
            },
            "--target rooms --model poisson --offset log(area) --baseline town=Paris --level 0.9",
        ),
        (
            {"target": "price", "prior": "laplace:cv", "folds": 4, "seed": 3},
            "--target price --prior laplace:cv --folds 4 --seed 3",
        ),
        (
            {
                "target": "price",
                "weights": "area",
                "categorical": "rooms",
                "intercept": False,
                "cluster": "town",
            },
            "--target price --weights area --categorical rooms --no-intercept --cluster town",
        ),
        (
            {"target": "lift", "model": "logistic", "positive": False, "method": "adam", "epochs": 3},
            "--target lift --model logistic --positive FALSE --method adam --epochs 3",
        ),
        (
            {"curve": "price~a*area^b", "bounds": {"b": (0, 0.9)}, "start": {"b": 0.5}},
            "--curve price~a*area^b --bounds b=0:0.9 --start b=0.5",
        ),
        ({"loglik": "rooms*log(m)-m", "logprior": "-m^2"}, "--loglik rooms*log(m)-m --logprior -m^2"),
    ],
)
def test_options_are_the_command_lines(options, arguments, houses, file, command_line):
    answer = json.loads(command_line("fit", file, *arguments.split(), "--json", "--quiet"))
    assert_same(thalweg.fit(houses, **options), answer)
    assert_same(thalweg.fit(file, **options), answer)


def unaligned(X):
    copy = np.frombuffer(bytearray(X.nbytes + 1), X.dtype, offset=1).reshape(X.shape)
    copy[:] = X
    return copy


MATRICES = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "some columns": lambda X: np.hstack([X, X])[:, :4],
    "some rows": lambda X: np.asfortranarray(np.vstack([X, X]))[: len(X)],
    "every other cell": lambda X: X.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "backwards": lambda X: X[::-1].copy()[::-1],
    "swapped bytes": lambda X: X.astype(X.dtype.newbyteorder()),
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "CSR": scipy.sparse.csr_matrix,
    "COO": scipy.sparse.coo_array,
    "DOK": scipy.sparse.dok_array,
}


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2", "u8", "?"])
def test_every_kind_of_matrix(kind, dtype):
    X = np.random.default_rng(0).integers(0, 4, (300, 4)).astype(dtype)
    y = X @ [1.0, -2, 3, 0.5] + 7
    fit = thalweg.fit(MATRICES[kind](X), y)
    assert fit.estimates == pytest.approx({"intercept": 7, "x1": 1, "x2": -2, "x3": 3, "x4": 0.5}, rel=1e-12)
    np.testing.assert_allclose(fit.predict(MATRICES[kind](X)), y, rtol=1e-12)


def test_missing_cells_of_float32_and_under_a_mask():
    x = np.arange(2000, dtype="f4")
    y = np.ma.masked_array(np.where(x == 7, -999, 2 * x), x == 7)
    x[1500] = np.nan
    fit = thalweg.fit({"x": x}, y)
    assert (fit.rows_dropped, fit.estimates["x"]) == (2, 2)
    with pytest.raises(thalweg.InputError, match="row 1501"):
        thalweg.fit(x, np.arange(2000))


@pytest.mark.parametrize("options", [{"target": "price"}, {"target": "town", "model": "logistic"}])
def test_saved_models_move_both_ways(options, houses, file, tmp_path, command_line):
    arguments = [word for key, value in options.items() for word in (f"--{key}", value)]
    command_line("fit", file, *arguments, "--save", tmp_path / "theirs.json")
    fit = thalweg.fit(houses, **options)
    fit.save(tmp_path / "ours.json")
    written = command_line("predict", tmp_path / "ours.json", file, "--interval", "confidence", "--quiet")
    rows = list(csv.DictReader(written.splitlines()))
    for model in (fit, thalweg.load(tmp_path / "theirs.json"), pickle.loads(pickle.dumps(fit))):
        for data in (houses[houses.columns[::-1]], file):
            table = model.predict_table(data, interval="confidence")
            np.testing.assert_allclose(
                table["confidence_upper"], [float(row["confidence_upper"] or "nan") for row in rows]
            )
            if model.classes:
                assert table["prediction"].tolist() == [row["prediction"] or None for row in rows]
                assert model.predict_proba(data)[0, 1] == pytest.approx(float(rows[0]["probability[Paris]"]))


def test_an_estimators_model_predicts_on_the_command_line(tmp_path, command_line):
    X = np.random.default_rng(0).normal(size=(50, 3))
    model = thalweg.LogisticRegression().fit(X, np.array(["a", "b", "c"])[X.argmax(axis=1)])
    model.save(tmp_path / "model.json")
    np.save(tmp_path / "X.npy", X)
    rows = csv.DictReader(command_line("predict", tmp_path / "model.json", tmp_path / "X.npy").splitlines())
    assert [row["prediction"] for row in rows] == model.predict(X).tolist()


def test_an_unseen_level(houses):
    fit, new = thalweg.fit(houses, "price"), houses[:2].assign(town=["Lyon", "Nice"])
    with pytest.raises(thalweg.InputError, match=r"'Lyon'.*skip_unseen"):
        fit.predict(new)
    assert np.isnan(fit.predict(new, skip_unseen=True)).tolist() == [True, False]


def test_a_failure_warns_and_is_not_saved(tmp_path):
    with pytest.warns(thalweg.StatusWarning, match="no-minimum.*prior='normal:2.5'"):
        fit = thalweg.fit({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}, "y", model="logistic")
    assert "estimate " not in str(fit).split("Status")[0]
    with pytest.raises(thalweg.InputError, match="no-minimum"):
        fit.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [
        {"target": "price"},
        {"target": "lift", "features": "area", "model": "logistic", "method": "gd"},
        {"curve": "price ~ a*area^b"},
        {"target": "price", "model": "mlp", "hidden": [4], "epochs": 5},
    ],
)
def test_pictures(options, houses, tmp_path):
    fit = thalweg.fit(houses, **options)
    assert "<svg" in fit._repr_html_()
    fit.plot().save(tmp_path / "fit.png")
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    copy = pickle.loads(pickle.dumps(fit))
    assert copy._repr_html_() == fit.summary()._repr_html_()
    with pytest.raises(thalweg.InputError, match="needs the data"):
        copy.plot()


def test_the_report_as_text_and_as_html(houses):
    fit = thalweg.fit(houses.rename(columns={"area": "<b>"}), "price", test="town", cross_validate=True)
    for figure in (fit.estimates["<b>"], fit.r_squared, fit.test["statistic"], fit.held_out["rmse"]):
        assert f"{figure:.6g}" in str(fit) and f"{figure:.6g}" in fit._repr_html_()
    assert "<b>" not in fit.summary()._repr_html_()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"target": "prise"}, thalweg.InputError, "price"),
        ({"target": [1, 2]}, thalweg.InputError, "each of 120 rows"),
        ({"target": "price", "prior": "cauchy:1"}, thalweg.InputError, "normal:SD"),
        ({"target": "price", "max_iter": 0}, thalweg.InputError, "max_iter"),
        ({"target": "price", "max_iter": 1.5}, TypeError, "max_iter"),
        ({"target": "price", "method": "magic"}, thalweg.InputError, "lbfgs"),
        ({"target": "price", "shortest": True}, TypeError, "shortest"),
        ({"curve": "price ~ a", "model": "linear"}, thalweg.InputError, "choose one"),
        ({"target": "price", "robust": True, "std_errors": False}, thalweg.InputError, "std_errors=False"),
    ],
)
def test_bad_options(houses, options, error, words):
    with pytest.raises(error, match=words):
        thalweg.fit(houses, **options)


def test_bad_files(tmp_path):
    with pytest.raises(OSError, match=r"absent\.csv"):
        thalweg.fit(tmp_path / "absent.csv", "y")
    (tmp_path / "model.json").write_text("{")
    with pytest.raises(thalweg.InputError, match="damaged"):
        thalweg.load(tmp_path / "model.json")
