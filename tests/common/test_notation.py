"""Numbers, ratings, FIDE ids, results and scores, as people write them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plyodds_common.tournament import notation
from plyodds_common.tournament.notation import (
    read_birth_year,
    read_fide_id,
    read_number,
    read_rating,
    read_result,
    read_score,
    read_whole,
)

SPELLINGS = [
    (read_number, 2.5, "2.5|2,5|2½|2 ½|2 1/2|'2.5|+2.50|2.5E+00"),
    (read_number, 0.5, "½|1/2|.5|0,5|1\u20442"),
    (read_number, None, "|-|\u2014|?|N/A|#N/A|NaN|null"),
    (read_rating, 2712, "2712|2712.0|2,712|2.712|2\u00a0712|2'712|2,712.00|2712.4|2712*|2712?"),
    (read_rating, None, "0|0000|-|--|?|unrated|UNR"),
    (read_fide_id, 2020009, "2020009|02020009|2,020,009|20,20,009|2020009.0|2.020009E+06"),
    (read_fide_id, 2020009, "https://ratings.fide.com/profile/2020009"),
    (read_birth_year, 2006, "2006|2006-05-29|29.05.2006|5/29/2006|2006.??.??"),
    (read_score, (2.5, 1.5), "2.5-1.5|2½–1½|2,5 : 1,5|2 1/2 - 1 1/2"),
    (read_score, (7.5, 6.5), "7½-6½"),
    (read_result, ("1-0", False), "1-0|1–0|1\u22120|1:0|1 - 0|'1-0|1.0-0.0|01:00|1-O"),
    (read_result, ("1/2-1/2", False), "1/2-1/2|½-½|½ – ½|0.5-0.5|0,5:0,5|1/2|½|=|Draw"),
    (read_result, ("1-0", True), "+-|+/-|+:-|+ - -|1F-0F|1-0 ff|1-0 (forfeit)|1-0 w/o|1:0 kl"),
    (read_result, ("0-1", True), "-+|-/+|- - +|0-1 by default"),
    (read_result, ("0-0", True), "- - -|-:-|0F-0F|0-0 double forfeit"),
    (read_result, ("0-1/2", False), "0-½|0-1/2"),
    (read_result, ("*", False), "|*|-|?"),
]


@pytest.mark.parametrize(("read", "value", "texts"), SPELLINGS)
def test_each_spelling_gives_the_same_value(read, value, texts):
    assert {text: read(text) for text in texts.split("|")} == dict.fromkeys(texts.split("|"), value)


@pytest.mark.parametrize(
    ("read", "texts", "cause"),
    [
        (read_number, "two|inf|1e999|21/2|1-0", "not a number"),
        (read_number, "#REF!|#DIV/0!|#####", "spreadsheet's error"),
        (read_number, "02-May|2.5.2031|2. Mai", "looks like a date"),
        (read_whole, "-1|2.5", "not a whole number"),
        (read_rating, "27000|27|9999999999", "not a rating from 100 to 4000"),
        (read_fide_id, "2.02E+06|2,02E+06", "lost digits"),
        (read_birth_year, "94|19944|38866", "not a year"),
        (read_score, "2.25-1.75|3|3-", "not a score"),
        (read_result, "1-1|2-0|1|--|white|forfeit", "not a result"),
        (read_result, "Jan-00|2-Jan|2000-01-01", "looks like a date"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, texts, cause):
    for text in texts.split("|"):
        with pytest.raises(ValueError, match=cause):
            read(text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0129.,-+:/ eE½²f'", max_size=8))
def test_any_text_gives_a_value_or_a_cause_in_our_words(text):
    for name in (name for name in dir(notation) if re.fullmatch("read_(?!match).*", name)):
        try:
            value = getattr(notation, name)(text)
        except ValueError as error:
            assert str(error).startswith(("is ", "has ", "looks "))
        else:
            assert value == value
