import pytest

from funicular.processors.text.number_words import SPELLINGS, convert_number_words


def test_spellings_round_trip_from_0_to_99():
    assert [convert_number_words(word) for word in SPELLINGS.values()] == [str(value) for value in range(100)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Two thousand three hundred and five apples", "2305 apples"),
        ("negative two and a half", "-2 1/2"),
        ("three-quarters", "3/4"),
        ("three quarters", "3 quarters"),
        ("someone often", "someone often"),
    ],
)
def test_number_words_are_converted_to_digits(text, expected):
    assert convert_number_words(text) == expected
