import json
import socket
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import get_task_stream

import zfree
from zfree.score import spool
from zfree.text import batch


@pytest.fixture
def on_cluster(zfree_command, client):
    """Runs a command with --scheduler, and checks that the workers did something."""

    def run(line):
        with get_task_stream(client) as stream:
            result = zfree_command(f"{line} --scheduler {client.scheduler.address}")
        assert stream.data
        return result

    return run


def test_train_and_embed_keep_ids_and_order(on_cluster, zfree_command, texts, monkeypatch):
    monkeypatch.setattr(batch, "_MAX_DOCUMENTS", 16)
    pd.DataFrame({"key": [f"{i:03}" for i in range(200)], "text": texts}).to_csv("a.csv")
    Path("a.txt").write_text("\n".join(texts))
    assert on_cluster("train a.csv --text text --id key --epochs 3 -o m.zfree").exit_code == 0
    assert zfree.load("m.zfree").documents_.keys[7] == "007"
    on_cluster("embed m.zfree a.txt -o there.csv")
    zfree_command("embed m.zfree a.txt -o here.csv")
    assert Path("there.csv").read_bytes() == Path("here.csv").read_bytes()


def test_fit_and_graph_print_what_they_print_on_one_machine(on_cluster, zfree_command, monkeypatch):
    monkeypatch.setattr(spool, "_BLOCK_VALUES", 1)
    X = np.random.default_rng(0).normal(size=(1000, 3)).cumsum(axis=1)
    pd.DataFrame(X, columns=list("abc")).to_csv("t.csv", index=False)
    ours, theirs = (
        json.loads(run("fit t.csv --json").stdout) for run in (on_cluster, zfree_command)
    )
    np.testing.assert_allclose(ours["theta"], theirs["theta"], rtol=1e-9)
    for line in ("graph t.csv --alpha 0.1", "fit t.csv --family gamma"):
        assert on_cluster(line).output == zfree_command(line).output


def test_a_scheduler_that_does_not_answer_is_one_line(zfree_command):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = zfree_command(f"train a.txt -o m.zfree --scheduler {address}")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert address in result.stderr
    assert "address is empty" in zfree_command("fit t.csv --scheduler", "").stderr
