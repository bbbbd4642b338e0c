import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import zfree
from zfree import ScoreMatching, domains, families
from zfree.cli._families import as_domain, as_family

RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.standard_normal((300, 3))
POSITIVE = RANDOM.lognormal(1, 0.5, (300, 3))
PARTS = POSITIVE / POSITIVE.sum(axis=1, keepdims=True)
DIRECTIONS = (NORMAL + 1) / np.linalg.norm(NORMAL + 1, axis=1, keepdims=True)
SUITED = {"Real": NORMAL, "Torus": NORMAL, "Positive": POSITIVE, "Sphere": DIRECTIONS}


@pytest.fixture
def fit(zfree_command):
    def run(X, *options, columns="abc"):
        pd.DataFrame(X, columns=list(columns)).to_csv("t.csv", index=False)
        return zfree_command("fit t.csv", *options)

    return run


def theta(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["theta"]


@pytest.mark.parametrize("name", sorted(set(families.__all__) - {"Family", "Custom"}))
def test_every_named_family_gives_pythons_estimate_and_saves_it(name, fit):
    family = getattr(families, name)()
    X = SUITED.get(type(family.domain()).__name__, PARTS)
    printed = theta(fit(X, "--family", name.lower(), "--json", "-o", "m.zfree"))
    assert_allclose(printed, ScoreMatching(family).fit(X).theta_, rtol=1e-6, atol=1e-9)
    assert zfree.load("m.zfree").theta_.tolist() == printed


@pytest.mark.parametrize(
    ("options", "estimator"),
    [
        ("--domain box:0,[1,1,2]", ScoreMatching(domain=domains.Box(0, [1, 1, 2]))),
        ("--domain simplex:min,cap=0.1", ScoreMatching(domain=domains.Simplex("min", 0.1))),
        (
            "--family custom:log(a),b^(1/2),-x2/2 --domain region:a,b,c,2-a^2 --base=-a-b",
            ScoreMatching(
                families.Custom(lambda x: [np.log(x[0]), np.sqrt(x[1]), -x[2] / 2]),
                domains.Region(lambda x: [*x, 2 - x[0] ** 2]),
                base=lambda x: -x[0] - x[1],
            ),
        ),
        (
            "--family dirichlet --fixed log(a)=2 --fixed 1=1.5 --ridge 0.1",
            ScoreMatching(families.Dirichlet(), fixed={0: 2, 1: 1.5}, ridge=0.1),
        ),
        ("--family dirichlet --robust 0.1", ScoreMatching(families.Dirichlet(), robust=0.1)),
    ],
)
def test_options_reach_the_estimator(options, estimator, fit):
    X = PARTS if "box" not in options and "region" not in options else POSITIVE / 20
    assert_allclose(theta(fit(X, *options.split(), "--json")), estimator.fit(X).theta_, 1e-7)


def test_summary_is_printed_with_the_columns_names(fit):
    frame = pd.DataFrame(POSITIVE, columns=list("abc"))
    summary = ScoreMatching(families.Gamma()).fit(frame).summary(frame)
    assert fit(POSITIVE, "--family", "gamma").stdout == summary.table() + "\n"
    assert "shape[b]" in summary.table()


def test_weights_come_from_a_column(fit):
    X = np.column_stack([NORMAL[:, 0], POSITIVE[:, 0], NORMAL[:, 1]])
    expected = ScoreMatching().fit(NORMAL[:, :2], sample_weight=POSITIVE[:, 0]).theta_
    assert_allclose(theta(fit(X, "--weights", "b", "--json")), expected)
    assert_allclose(theta(fit(X, "--weights", "B", "--columns", "a,c", "--json")), expected)


def test_degrees_places_and_counts_are_converted(fit):
    x, y, z = DIRECTIONS.T
    for family, X, written, convert in [
        ("von-mises", NORMAL, np.rad2deg(NORMAL), "degrees"),
        ("bingham", DIRECTIONS, np.rad2deg([np.arcsin(z), np.arctan2(y, x)]).T, "lat-lon"),
        ("dirichlet", PARTS, POSITIVE, "counts"),
    ]:
        options = "--family", family, "--convert", convert, "--json"
        printed = theta(fit(written, *options, columns="abc"[: written.shape[1]]))
        assert_allclose(printed, ScoreMatching(as_family(family)).fit(X).theta_)


def test_standard_input_is_read_once_and_summarised(zfree_command):
    text = "x\n" + "\n".join(map(str, POSITIVE[:, 0]))
    result = zfree_command("fit - --format csv --family gamma --json", input=text)
    rows = json.loads(result.stdout)["summary"]["parameters"]
    summary = ScoreMatching(families.Gamma()).fit(POSITIVE[:, :1]).summary(POSITIVE[:, :1])
    assert_allclose([row["standard_error"] for row in rows], summary.parameters.standard_errors)


def test_wide_table_is_fitted_without_its_table_of_estimates(fit):
    X = np.random.default_rng(1).standard_normal((150, 80))
    assert "3,320 estimates are too many" in fit(X, columns=[f"c{j}" for j in range(80)]).stdout


def test_memory_does_not_grow_with_the_table(zfree_command):
    peaks = []
    for rows in (550_000, 1_700_000):
        X = np.random.default_rng(0).standard_normal((rows, 4))
        pd.DataFrame(X, columns=list("abcd")).to_parquet("t.parquet", row_group_size=50_000)
        tracemalloc.start()
        assert f"{rows:,} rows" in zfree_command("fit t.parquet").stdout
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < min(1.2 * peaks[0], X.nbytes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--family gauss", "No family is named 'gauss'. There are: aitchison, beta"),
        ("--domain disc", "No domain is named 'disc'"),
        ("--family polynomial:order=3", "Polynomial takes degree"),
        ("--family polynomial:two", "degree must be a whole number"),
        ("--family gaussian:zero_mean=no", "zero_mean must be True or False"),
        ("--domain box", "Box takes low, high"),
        ("--domain box:a,b", "low must be one number"),
        ("--family gamma", "row 0, column 'b' is -0.132"),
        ("--family gamma", "The first row of data is row 0"),
        ("--family custom", "returns nothing"),
        ("--family custom:a+", "not a list of formulas"),
        ("--family custom:d", "'d' is no column"),
        ("--family custom:open(a)", "'open(a)' is no column"),
        ("--family custom:a.real", "'a.real' is no column"),
        ("--family custom:log(a,b)", "cannot be differentiated"),
        ("--family custom:abs(a)", "has a kink"),
        ("--family custom:a^(1/0)", "division by zero"),
        ("--family custom:a^9^9^9", "cannot be computed"),
        ("--fixed a", "--fixed takes"),
        ("--fixed d=1", "fixed has 'd'"),
        ("--ridge much", "ridge"),
        ("--weights a", "not negative"),
        ("--weights d", "'d'"),
        ("--convert lat-lon", "needs two columns"),
        ("-o t.csv", "also an input"),
    ],
)
def test_bad_input_gets_one_line(options, message, fit):
    result = fit(NORMAL, *options.split())
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_every_domain_has_a_name():
    names = sorted(set(domains.__all__) - {"Domain", "Box", "Region"})
    assert [type(as_domain(name.lower())).__name__ for name in names] == names
