"""`PiiRedactor`."""

import re

import pytest

from cua_nb.callbacks import PiiRedactor
from cua_nb.errors import UsageError


@pytest.mark.parametrize(
    "private",
    [
        "ada.lovelace+x@mail.example.co.uk",
        "jörg@bücher.example",
        "(415) 555-0132",
        "415.555.0132",
        "1-415-555-0132",
        "+1 (415) 555-0132",
        "+44 20 7946 0958",
        "078-05-1120",
        "4111111111111111",
        "4111 1111 1111 1111",
        "3782-822463-10005",
        "AKIAIOSFODNN7EXAMPLE",
    ],
)
def test_each_kind_is_masked_whole(private):
    assert PiiRedactor()(f"Use {private}, please.") == "Use ****, please."


@pytest.mark.parametrize(
    "ordinary",
    [
        "at 1798896000000 ms",
        "2027-01-02 13:30:00",
        "Click (1024, 768) then 100 200 3000",
        "0.3333333333333333",
        "192.168.100.100",
        "@home, v1.2.3, <secret:pin>",
    ],
)
def test_numbers_and_words_of_an_ordinary_run_stay(ordinary):
    assert PiiRedactor()(ordinary) == ordinary


def test_a_hash_tells_values_apart_and_depends_on_the_key():
    first, again, other = PiiRedactor("hash")("a@x.org a@x.org b@x.org").split()
    assert re.fullmatch(r"<redacted:[0-9a-f]{12}>", first)
    assert first == again != other
    keyed = [PiiRedactor("hash", key=key)("a@x.org") for key in ("one", "one", "two")]
    assert keyed[0] == keyed[1] != keyed[2]


def test_drop_empties_only_text_with_a_match():
    assert [*map(PiiRedactor("drop"), ["mail a@x.org", "hello"])] == ["", "hello"]


def test_kinds_and_own_patterns_and_their_overlap():
    redact = PiiRedactor(kinds="email", patterns=r"Staff \w+")
    assert redact("staff ada@x.org 078-05-1120") == "**** 078-05-1120"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"strategy": "blur"}, "mask, hash"),
        ({"kinds": ["iban"]}, "iban"),
        ({"patterns": "("}, "escape"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(UsageError, match=words):
        PiiRedactor(**options)
