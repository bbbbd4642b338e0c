from itertools import pairwise
from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest

import zfree

NAMES = ["007", "=b", "c $", "d $", "é"]


@pytest.fixture
def table(zfree_command):
    X = np.random.default_rng(0).standard_normal((600, 5))
    for column in range(1, 5):
        X[:, column] += 0.6 * X[:, column - 1]
    frame = pd.DataFrame(X, columns=NAMES)
    frame.to_csv("t.csv", index=False)
    return frame


def test_edges_are_printed_strongest_first_with_their_names(zfree_command, table):
    result = zfree_command("graph t.csv --ebic")
    edges = zfree.ScoreGraphCV(criterion="ebic").fit(table).edges_
    assert [line.split() for line in result.stdout.splitlines()] == [
        f"{edge['strength']:.4f} {edge['source']} {edge['target']}".split() for edge in edges
    ]
    assert "4 edges among 5 columns, from 600 rows" in result.stderr


def test_graphml_and_model_hold_the_same_graph(zfree_command, table):
    assert zfree_command("graph t.csv -o e.graphml --model g.zfree --alpha 0.3").stdout == ""
    assert networkx.utils.edges_equal(networkx.read_graphml("e.graphml").edges, pairwise(NAMES))
    assert networkx.utils.edges_equal(zfree.load("g.zfree").to_networkx().edges, pairwise(NAMES))
    assert "ScoreGraph" in zfree_command("info g.zfree").stdout


def test_table_as_a_spreadsheet_saves_it_gives_the_same_edges(zfree_command, table):
    table.to_csv("T2.CSV", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    zfree_command("graph t.csv -o a.csv")
    zfree_command("graph T2.CSV -o b.csv")
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert len(pd.read_csv("a.csv")) >= 4


@pytest.mark.parametrize(
    ("options", "convert"),
    [
        ("--family power:0.5,0", np.exp),
        ("--family aitchison --convert counts", np.exp),
        ("--family torus-graph --convert degrees", np.rad2deg),
        ("--domain box:-1,1", lambda X: np.tanh(X / 2)),
    ],
)
def test_each_family_finds_the_neighbours(options, convert, zfree_command, table):
    convert(table / 2).to_csv("t.csv", index=False)
    assert zfree_command(f"graph t.csv -o e.graphml {options}").exit_code == 0
    found = networkx.read_graphml("e.graphml")
    assert all(found.has_edge(*pair) for pair in pairwise(NAMES))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o t.csv", "also an input"),
        ("-o e.csv --model e.csv", "two outputs"),
        ("-o e.gml", "must end in one of"),
        ("--plot e.gif", "must end in one of .png"),
        ("--plot nowhere/e.png", "does not exist"),
        ("--alpha 1 --ebic", "cannot go with"),
        ("--alpha nan", "alpha must be"),
        ("--family gamma", "needs a pairwise family"),
        ("--family power", "column '=b' is -0"),
        ("--columns 007", "at least 2 columns"),
    ],
)
def test_mistake_gets_one_line_and_writes_nothing(options, message, zfree_command, table):
    result = zfree_command(f"graph t.csv {options}")
    assert result.exit_code != 0
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("graph t.csv --ebic", "4 edges among 5 columns"),
        ("graph t.csv --picture path", "c $ – d $"),
        ("fit t.csv --columns =b", "density"),
        ("train t.txt -o m.zfree --epochs 3", "training loss"),
        ("train t.txt -o m.zfree --epochs 3 --picture map", "12"),
    ],
)
def test_plot_draws_the_commands_picture(line, text, zfree_command, table):
    Path("t.txt").write_text("a b c d\nb c e\nd a e\n" * 4)
    assert zfree_command(f"{line} --plot p.SVG").exit_code == 0
    assert f"<!-- {text} -->" in Path("p.SVG").read_text(encoding="utf-8")
