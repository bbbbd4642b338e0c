import pytest
from click.testing import CliRunner

from zfree.cli import main


@pytest.fixture
def zfree_command(tmp_path, monkeypatch):
    """Runs a command line in an empty folder. An unexpected exception fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, input=None):
        return CliRunner().invoke(main, [*line.split(), *more], input, catch_exceptions=False)

    return run
