"""A short, seeded run of what tools/fuzz/run does for minutes."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.fuzz.targets import TARGETS

pieces = st.binary(max_size=5) | st.text('",;\t\n\r 1.-e{}[]', max_size=3).map(str.encode)


@cache
def target(name):
    return TARGETS[name]()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=100)
@given(data=st.data())
def test_a_changed_file_is_read_or_refused_with_a_value_error(tmp_path_factory, name, data):
    content = bytearray(data.draw(st.sampled_from(target(name).seeds)))
    for _ in range(data.draw(st.integers(1, 3))):
        at, piece = data.draw(st.integers(0, len(content))), data.draw(pieces)
        content[at : at + data.draw(st.sampled_from([0, len(piece)]))] = piece
    folder = tmp_path_factory.getbasetemp() / "fuzz"
    folder.mkdir(exist_ok=True)
    target(name).check(bytes(content), folder)
