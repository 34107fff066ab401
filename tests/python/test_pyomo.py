"""thalweg-ampl, as Pyomo drives it. CTest names the build folder in THALWEG_BUILD."""

import math
import os
import signal
import subprocess
from pathlib import Path

import pyomo.environ as pyo
import pytest
from pyomo.common.errors import ApplicationError
from pyomo.mpec import Complementarity, complements
from pyomo.opt import TerminationCondition
from pytest import approx

BUILD = Path(os.environ["THALWEG_BUILD"]).resolve()
SENSES = [pyo.minimize, pyo.maximize]


@pytest.fixture(autouse=True)
def solver_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}{os.pathsep}{os.environ['PATH']}")


def solve(model, **options):
    """Loads whatever point there is, and returns what Pyomo says of the run."""
    solver = pyo.SolverFactory("asl:thalweg-ampl")
    results = solver.solve(model, symbolic_solver_labels=True, load_solutions=False, options=options)
    if len(results.solution) > 0:
        model.solutions.load_from(results)
    return results.solver


def solve_optimally(model, **options):
    outcome = solve(model, **options)
    assert outcome.termination_condition == TerminationCondition.optimal, outcome.message
    return outcome


def new_model():
    model = pyo.ConcreteModel()
    for name in ("dual", "ipopt_zL_out", "ipopt_zU_out", "in_conflict"):
        model.add_component(name, pyo.Suffix(direction=pyo.Suffix.IMPORT))
    return model


def one_unknown(objective, **variable):
    m = new_model()
    m.x = pyo.Var(**variable)
    m.cost = pyo.Objective(expr=objective(m.x))
    return m


def hs71(sense=pyo.minimize):
    """Hock and Schittkowski's problem 71, with its limits as parameters."""
    m = new_model()
    m.limit = pyo.Param(["product", "sphere", "floor"], mutable=True, initialize=1)
    m.limit["product"], m.limit["sphere"] = 25, 40
    m.x = x = pyo.Var(range(4), bounds=(m.limit["floor"], 5), initialize=dict(enumerate([1, 5, 5, 1])))
    m.cost = pyo.Objective(expr=sense.value * (x[0] * x[3] * (x[0] + x[1] + x[2]) + x[2]), sense=sense)
    m.product = pyo.Constraint(expr=x[0] * x[1] * x[2] * x[3] >= m.limit["product"])
    m.sphere = pyo.Constraint(expr=sum(x[j] ** 2 for j in x) == m.limit["sphere"])
    return m


def rosenbrock(size):
    m = new_model()
    m.x = x = pyo.Var(range(size), initialize=lambda _, j: 1 if j % 2 else -1.2)
    m.cost = pyo.Objective(
        expr=sum(100 * (x[j + 1] - x[j] ** 2) ** 2 + (1 - x[j]) ** 2 for j in range(size - 1))
    )
    return m


def written(model, folder):
    model.write(str(folder / "model.nl"), io_options={"symbolic_solver_labels": True})
    return folder / "model.nl"


def run(*words, **options):
    return subprocess.run(["thalweg-ampl", *words], capture_output=True, text=True, check=False, **options)


def assert_refused(done, phrase):
    assert done.returncode == 2
    assert phrase in done.stderr + done.stdout


def test_one_line_solves_a_published_problem():
    m = hs71()
    pyo.assert_optimal_termination(pyo.SolverFactory("asl:thalweg-ampl").solve(m))
    assert [m.x[j].value for j in m.x] == approx([1, 4.7429994, 3.8211503, 1.3794082], abs=1e-6)
    assert m.cost() == approx(17.0140173, abs=1e-7)


@pytest.mark.parametrize("sense", SENSES)
def test_duals_are_the_objectives_slopes_in_the_limits(sense):
    m = hs71(sense)
    solve_optimally(m)
    duals = {"product": m.dual[m.product], "sphere": m.dual[m.sphere], "floor": m.ipopt_zL_out[m.x[0]]}
    for name, dual in duals.items():
        ends = []
        for shift in (-1e-5, 1e-5):
            moved = hs71(sense)
            moved.limit[name] += shift
            solve_optimally(moved)
            ends.append(moved.cost())
        assert dual == approx((ends[1] - ends[0]) / 2e-5, rel=1e-6)


@pytest.mark.parametrize("sense", SENSES)
def test_a_linear_program_with_ranges_and_fixed_variables(sense):
    m = new_model()
    m.x, m.y, m.z = pyo.Var(bounds=(0, 3)), pyo.Var(bounds=(0, None)), pyo.Var(bounds=(2, 2))
    m.w = pyo.Var(initialize=7)
    m.w.fix()
    sign = -sense.value
    m.profit = pyo.Objective(expr=sign * (3 * m.x + 2 * m.y + m.z + m.w), sense=sense)
    m.room = pyo.Constraint(expr=(1, m.x + m.y + m.z, 6))
    m.loose = pyo.Constraint(expr=m.x + 3 * m.y <= 60)
    solve_optimally(m)
    assert (m.x.value, m.y.value, m.z.value, m.profit()) == approx((3, 1, 2, sign * 20))
    assert (m.dual[m.room], m.dual[m.loose]) == (approx(sign * 2), 0)
    assert (m.ipopt_zU_out[m.x], m.ipopt_zL_out[m.z]) == approx((sign, -sign))


def test_without_an_objective_it_solves_the_equations():
    m = new_model()
    m.x, m.y = pyo.Var(initialize=1), pyo.Var(initialize=2)
    m.circle = pyo.Constraint(expr=m.x**2 + m.y**2 == 4)
    m.line = pyo.Constraint(expr=m.x == m.y)
    solve_optimally(m)
    assert (m.x.value, m.y.value) == approx((math.sqrt(2), math.sqrt(2)))


@pytest.mark.parametrize("start", [-0.3, 0.3])
def test_the_start_chooses_the_minimum(start):
    m = one_unknown(lambda x: (x**2 - 1) ** 2, initialize=start)
    solve_optimally(m)
    assert m.x.value == approx(math.copysign(1, start))


def test_a_start_on_a_maximum_is_left():
    m = one_unknown(lambda x: (x**2 - 1) ** 2)
    solve_optimally(m)
    assert abs(m.x.value) == approx(1)


def test_a_large_sparse_problem():
    """A string pulled down by a unit load hangs in a parabola, whose second differences are exact."""
    n = 2000
    m = new_model()
    m.u = u = pyo.Var(range(n + 1))
    m.cost = pyo.Objective(expr=sum(n * (u[j + 1] - u[j]) ** 2 / 2 + u[j] / n for j in range(n)))
    m.ends = pyo.Constraint([0, n], rule=lambda _, j: pyo.exp(u[j]) == 1)
    solve_optimally(m)
    assert u[n // 2].value == approx(-1 / 8)


@pytest.mark.parametrize("start", [-1, 0, 30])
def test_points_where_a_shared_expression_is_undefined_are_avoided(start):
    m = new_model()
    m.x = pyo.Var(initialize=start)
    m.shared = pyo.Expression(expr=pyo.log(m.x))
    m.cost = pyo.Objective(expr=m.x - m.shared)
    m.cap = pyo.Constraint(expr=m.shared + m.shared**2 <= 100)
    solve_optimally(m)
    assert m.x.value == approx(1)


@pytest.mark.parametrize("power", [0.5, 1.5])
@pytest.mark.parametrize("in_constraint", [False, True])
def test_a_minimum_on_a_bound_where_a_derivative_is_infinite(power, in_constraint):
    m = new_model()
    m.x, m.y = pyo.Var(bounds=(0, 5), initialize=1), pyo.Var()
    m.cost = pyo.Objective(expr=m.x + (m.y if in_constraint else m.x**power + m.y**2))
    if in_constraint:
        m.above = pyo.Constraint(expr=m.y >= m.x**power)
    solve_optimally(m)
    assert (m.x.value, m.y.value) == (0, approx(0))


def test_infeasible_names_the_conflict():
    m = one_unknown(lambda x: x**2, bounds=(0, 1))
    m.y = pyo.Var(bounds=(0, 1))
    m.demand = pyo.Constraint(expr=m.x + m.y >= 3)
    m.harmless = pyo.Constraint(expr=m.x - m.y <= 3)
    outcome = solve(m)
    assert outcome.termination_condition == TerminationCondition.infeasible
    assert "demand" in outcome.message
    assert {item.name for item in m.in_conflict} == {"demand", "x", "y"}


def test_crossed_bounds_are_infeasible():
    outcome = solve(one_unknown(lambda x: x**2, bounds=(2, 1)))
    assert outcome.termination_condition == TerminationCondition.infeasible
    assert "limit of x" in outcome.message


@pytest.mark.parametrize("objective", [lambda x: -x, lambda x: x**3, lambda x: pyo.exp(-x)])
def test_no_minimum_is_unbounded(objective):
    assert solve(one_unknown(objective)).termination_condition == TerminationCondition.unbounded


@pytest.mark.parametrize("limit", [{"max_iter": 2}, {"max_time": 1e-9}])
def test_a_limit_gives_the_best_point(limit):
    m = rosenbrock(4)
    first = m.cost()
    assert solve(m, **limit).termination_condition == TerminationCondition.maxIterations
    assert m.cost() <= first


def test_a_stall_is_a_failure():
    outcome = solve(one_unknown(lambda x: (x**2 - 1) ** 2), method="gd")
    assert outcome.termination_condition == TerminationCondition.internalSolverError
    assert "stalled" in outcome.message


def test_a_warm_start_needs_no_more_steps():
    m = hs71(pyo.maximize)
    m.dual.direction = pyo.Suffix.IMPORT_EXPORT
    solve_optimally(m)
    m.ipopt_zL_in = pyo.Suffix(direction=pyo.Suffix.EXPORT)
    m.ipopt_zL_in.update(m.ipopt_zL_out)
    assert int(solve_optimally(m, warm_start=1).message.split()[-2]) <= 1


def test_integers_are_refused_by_name_wherever_they_occur(tmp_path):
    m = new_model()
    m.real = pyo.Var(range(4))
    m.whole = pyo.Var(range(4), domain=pyo.Integers)
    m.flag = pyo.Var(domain=pyo.Binary)
    m.cost = pyo.Objective(expr=m.flag + sum(v[0] ** 2 + v[1] ** 2 + v[3] for v in (m.real, m.whole)))
    m.cap = pyo.Constraint(expr=sum(v[0] ** 2 + v[2] ** 2 for v in (m.real, m.whole)) <= 1)
    done = run(written(m, tmp_path), "-AMPL")
    assert_refused(done, "integer variables")
    assert set(done.stderr.split(": ")[-1].strip().split(", ")) == {
        "flag",
        *(v.name for v in m.whole.values()),
    }
    assert not (tmp_path / "model.sol").exists()


@pytest.mark.parametrize("kind", ["integer", "ordered set", "complementarity"])
def test_pyomo_shows_what_is_refused(kind, caplog):
    m = one_unknown(lambda x: x**2)
    m.odd = pyo.Var(range(2), bounds=(0, 1), domain=pyo.Binary if kind == "integer" else pyo.Reals)
    m.total = pyo.Constraint(expr=m.odd[0] + m.odd[1] >= m.x)
    if kind == "ordered set":
        m.one_of = pyo.SOSConstraint(var=m.odd, sos=1)
    if kind == "complementarity":
        m.odd_pair = Complementarity(expr=complements(m.x >= 0, m.odd[0] - m.x >= 0))
    with pytest.raises(ApplicationError):
        solve(m)
    assert kind in caplog.text
    assert ": odd" in caplog.text


def test_logical_constraints_are_refused(tmp_path):
    """Pyomo writes none, but the count in the header is all that is read."""
    path = written(hs71(), tmp_path)
    lines = path.read_text().splitlines(keepends=True)
    lines[1] = " 4 2 1 0 1 1\n"
    path.write_text("".join(lines))
    path.with_suffix(".row").write_text("product\nsphere\neither\ncost\n")
    assert_refused(run(path), "logical constraints: either")


def test_a_problem_that_is_nowhere_defined_says_where(tmp_path):
    m = one_unknown(lambda x: x**2)
    m.hopeless = pyo.Constraint(expr=pyo.log(-1 - m.x**2) <= 0)
    done = run(written(m, tmp_path))
    assert_refused(done, "hopeless")
    assert "log(-1)" in done.stderr
    assert done.stderr.count("\n") == 1


def test_a_file_that_is_missing_or_cut_short_is_refused(tmp_path):
    assert_refused(run(tmp_path / "absent"), "absent.nl")
    path = written(hs71(), tmp_path)
    lines = path.read_text().splitlines(keepends=True)
    for count in range(len(lines)):
        path.write_text("".join(lines[:count]))
        done = run(path)
        assert done.returncode in (1, 2), count
        assert done.stderr, count


def test_options_come_from_the_environment_and_then_the_command_line(tmp_path):
    path = written(rosenbrock(2), tmp_path)
    environment = {**os.environ, "thalweg_options": "max_iter=2 outlev=1"}
    limited = run(path, env=environment)
    assert (limited.returncode, "after 2 iterations" in limited.stdout) == (1, True)
    assert "violation" in limited.stdout
    assert run(path, "max_iter=100", env=environment).returncode == 0
    assert "objective 0 after 0" in run(path, "objno=0").stdout
    for bad in ("colour=red", "tol=fine", "method=magic", "objno=2"):
        assert_refused(run(path, bad), bad.split("=")[0])
    assert_refused(run(path, "tol=2"), "tolerance")


def test_the_manual_has_every_option():
    manual = (Path(__file__).parents[2] / "docs/modelling-tools.md").read_text(encoding="utf-8")
    names = [line.split()[0] for line in run("-=").stdout.splitlines() if line[0].isalpha()]
    assert names == sorted(names)
    assert [name for name in names if f"`{name}" not in manual] == []
    assert pyo.SolverFactory("asl:thalweg-ampl").version()[:2] >= (0, 1)


def test_ctrl_c_writes_the_best_point(tmp_path):
    path = written(rosenbrock(1000), tmp_path)
    words = ["thalweg-ampl", path, "-AMPL", "outlev=1", "method=gd", "max_iter=1000000000"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as solver:
        next(line for line in solver.stdout if "iteration" in line)
        solver.send_signal(signal.SIGINT)
        solver.communicate()
    assert solver.returncode == 0
    assert "objno 0 401" in path.with_suffix(".sol").read_text()
