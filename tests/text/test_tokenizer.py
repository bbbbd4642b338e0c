import unicodedata
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools import unicode_table as table
from zfree import Corpus

kind = cache(table.kind)


def tokens(text):
    return Corpus([text])[0]


def plain_tokens(text):
    """The rule of docs/reference/corpus.md, a character at a time."""
    found, at = [], 0
    while at < len(text):
        first, start, marks = kind(text[at]), at, 0
        at += 1
        if first in (table.SPACE, table.INVISIBLE):
            continue
        while at < len(text):
            before, here, after = text[at - 1], text[at], text[at + 1 : at + 2] or " "
            joins = first == table.LETTER and (
                (here in "'’_" and kind(after) == table.LETTER)
                or (here in ".," and before in "0123456789" and after in "0123456789")
            )
            if kind(here) == first and first in (table.LETTER, table.KATAKANA):
                marks = 0
            elif kind(here) == table.MARK and marks < 30:
                marks += 1
            elif kind(here) == first == table.FLAG:
                first = table.SINGLE
            elif not (joins or kind(here) == table.INVISIBLE):
                break
            at += 1
        word = "".join(
            "'" if c == "’" else "\ufffd" if "\ud800" <= c <= "\udfff" else c
            for c in text[start:at]
            if kind(c) != table.INVISIBLE
        )
        found.append(unicodedata.normalize("NFC", unicodedata.normalize("NFD", word).casefold()))
    return found


TRICKY = "aZ09 '’_.,=\t\n\0\x7f@[`{/:éß\u0301\u0338\u200d\ufe0f\xa0我カーでกีह\u093f🇺👍\ud800"
# Only characters that every supported Python's Unicode classes in the same way.
old_characters = st.characters(exclude_categories=()).filter(
    lambda c: unicodedata.ucd_3_2_0.category(c) == unicodedata.category(c) != "Cn"
)
texts = st.text(st.sampled_from(TRICKY) | old_characters, max_size=200)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't STOP—it’s fine!!", "don't stop — it's fine ! !"),
        ("'quoted' _x_ snake_case", "' quoted ' _ x _ snake_case"),
        ("3.14, 1,000 and 7. 2", "3.14 , 1,000 and 7 . 2"),
        ("Straße STRASSE ΟΔΟΣ οδος", "strasse strasse οδοσ οδοσ"),
        ("cafe\u0301 CAFÉ", "café café"),
        ("हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("مَرْحَبًا بالعالم؟", "مَرْحَبًا بالعالم ؟"),
        ("我爱Python。", "我 爱 python 。"),
        ("コーヒーを飲む", "コーヒー を 飲 む"),
        ("สวัสดี", "ส วั ส ดี"),
        ("한국어 문장", "한국어 문장"),
        ("good👍🏽❤️🇫🇷🇯🇵", "good 👍 🏽 ❤ 🇫🇷 🇯🇵"),
        ("a\0b\x7fc\xa0d\u200be", "a b c d e"),
        ("\ufeffsoft\xadware", "software"),
        ("a\ud800b", "a \ufffd b"),
    ],
)
def test_text_of_any_script_is_split_as_the_manual_says(text, expected):
    assert tokens(text) == expected.split()


@settings(max_examples=300)
@given(texts, st.sampled_from([0, 60, 2040]))
def test_the_kernel_agrees_with_the_plain_rule_wherever_a_block_ends(text, indent):
    assert tokens(" " * indent + text) == plain_tokens(text)


@given(st.text(TRICKY[:20], max_size=100), st.integers(20, 100))
def test_long_ascii_text_agrees_with_the_plain_rule(text, repeats):
    assert tokens(text * repeats) == plain_tokens(text * repeats)


@given(texts, st.sampled_from([0, 60, 2040]))
def test_the_kernel_that_stands_in_for_str_split_agrees_with_it(text, indent):
    assert Corpus([" " * indent + text], tokenizer=str.split)[0] == text.split()


def test_every_character_is_a_space_to_that_kernel_if_it_is_to_python():
    text = "X".join(map(chr, range(0x110000)))
    assert Corpus([text], tokenizer=str.split)[0] == text.split()


@given(texts)
def test_composed_and_decomposed_text_give_the_same_tokens(text):
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert tokens(composed) == tokens(decomposed)


@pytest.mark.parametrize("token", ["a" * 2**20, "é" + "a" * 2**20, "a" * 2**20 + "é"], ids=range(3))
def test_a_token_of_a_megabyte_is_kept_whole(token):
    assert tokens(f"x {token} y {token[:-1]}z") == ["x", token, "y", token[:-1] + "z"]


def test_a_run_of_marks_is_cut_so_that_normalising_it_is_quick():
    assert max(map(len, tokens("x" + "\u0301\u0316" * 100_000))) == 31
