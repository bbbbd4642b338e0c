"""Print cpp/text/unicode_table.inc, the kind of each character.

Saved models depend on the table, so it is kept in the source and does not follow Python's version.
"""

import sys
import textwrap
import unicodedata

SPACE, LETTER, MARK, INVISIBLE, SINGLE, KATAKANA, FLAG = range(7)  # as in characters.hpp

# The first words of the names of letters in scripts that put no spaces between words.
UNSPACED = (
    *("CJK", "IDEOGRAPHIC", "VERTICAL", "HIRAGANA", "HENTAIGANA", "BOPOMOFO", "YI ", "NUSHU"),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TAI ", "NEW TAI", "JAVANESE", "BALINESE", "KHITAN"),
)


def kind(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category[0] == "Z" or category == "Cc" or name == "ZERO WIDTH SPACE":
        return SPACE
    if category == "Cf" or "VARIATION SELECTOR" in name:
        return INVISIBLE
    if category[0] == "M":
        return MARK
    if category[0] == "L" and "KATAKANA" in name:
        return KATAKANA
    if category == "Nd" or (category[0] == "L" and name and not name.startswith(UNSPACED)):
        return LETTER
    return FLAG if name.startswith("REGIONAL INDICATOR") else SINGLE


if __name__ == "__main__":
    kinds = [kind(chr(code)) for code in range(sys.maxunicode + 1)]
    runs = [f"0x{code:X}{k}," for code, k in enumerate(kinds) if code == 0 or k != kinds[code - 1]]
    print(f"// Made by tools/unicode_table.py from Unicode {unicodedata.unidata_version}.")
    print("// Each entry starts a run of characters: 16 × its first code point + its kind.")
    print(textwrap.fill(" ".join(runs), 100))
