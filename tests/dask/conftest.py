import logging

import dask
import pytest
from distributed import Client, LocalCluster

from tests.cli.conftest import zfree_command  # noqa: F401
from tests.embedding.conftest import labels, make_texts, model, small, texts  # noqa: F401


@pytest.fixture(scope="package")
def cluster():
    """On a busy machine, a killed worker can take long to come back."""
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit="4GB",
            silence_logs=logging.CRITICAL,
        ) as started,
    ):
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2)
        yield connected
