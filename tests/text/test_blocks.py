import pytest
from hypothesis import given
from hypothesis import strategies as st

from recalld.text.blocks import Block, blocks, labelled, shortened, without_logs
from recalld.text.display import clip, day, one_line, size


def test_a_list_stays_whole_with_its_lead_in_and_heading():
    reply = (
        "Done.\n\n## Choices\n\nThere are **two** ways:\n\n1. Redis\n\n   It expires keys.\n\n2. Postgres\n\nWhich one?"
    )
    done, ways, question = blocks(reply)
    assert done == Block("", "Done.", "prose")
    assert ways == Block("Choices", "There are two ways:\n1. Redis\n   It expires keys.\n2. Postgres", "list")
    assert labelled(ways, ways.text).startswith("Choices:\nThere are")
    assert labelled(question, question.text, before=ways) == "Which one?"
    assert labelled(question, question.text) == "Choices: […] Which one?"


def test_short_code_is_exact_and_long_code_is_marked():
    assert blocks("Run:\n```sh\n# first\nrm **/*.pyc\n```")[0].text == "Run:\n    # first\n    rm **/*.pyc"
    assert blocks("It is `**/*.py` now.\n```\n" + "print()\n" * 90 + "```")[0].text == "It is `**/*.py` now.\n[code]"


def test_a_table_loses_its_padding():
    assert blocks("| Rate   | Price |\n|---|:--|\n| Letter | 1 |")[0].text == "| Rate | Price |\n| Letter | 1 |"


def test_a_heading_with_nothing_under_it_is_no_block():
    assert blocks("All done.\n\n## Next\n") == [Block("", "All done.", "prose")]


def test_a_shortened_list_keeps_every_item():
    (block,) = blocks(
        "\n".join(f"- Zone {n} is priced by pallet space and ferry dues. {'More. ' * 40}" for n in range(6))
    )
    lines = shortened(block, 500).split("\n")
    assert [line[:8] for line in lines] == [f"- Zone {n}" for n in range(6)]
    assert all(line.endswith(". […]") for line in lines)


def test_a_table_that_cannot_be_shortened_is_left_out():
    (block,) = blocks("The zones:\n" + "\n".join(f"| Zone {n} | {'ferry dues ' * 9} |" for n in range(12)))
    assert shortened(block, 300) == "The zones: [table]"


def test_a_pasted_log_is_marked_and_the_words_around_it_stay():
    log = "Traceback (most recent call last):\n  File \"pay.py\", line 3, in charge\nKeyError: 'currency'"
    assert without_logs(f"Paying crashes.\n{log}\nWhy?") == "Paying crashes.\n[log]\nWhy?"


@pytest.mark.parametrize(
    ("text", "limit", "expected"),
    [
        ("Parcels travel overnight to the northern depot", 34, "Parcels travel overnight to […]"),
        ("It is fixed now. Parcels travel overnight.", 36, "It is fixed now. […]"),
        ("You should then run `make release notes` afterwards", 40, "You should then run […]"),
        ("検索結果はキャッシュに保存されます", 30, "検索結果は […]"),
    ],
)
def test_a_cut_is_marked_and_falls_between_words(text, limit, expected):
    assert clip(text, limit) == expected


def test_the_year_is_shown_only_where_it_differs():
    noon = 1_773_057_600_000
    assert (day(noon), day(noon, beside=noon)) == ("Mon 9 Mar 2026", "Mon 9 Mar")


@given(st.text() | st.text(" \n`#*-|:.1a«界\x1b"), st.integers(10, 60))
def test_any_text_is_split_and_cut(text, limit):
    assert size(one_line(text, limit)) <= limit
    for block in blocks(without_logs(text)):
        assert not {"«", "\x1b"} & set(block.text)
        assert size(shortened(block, limit)) <= 1.5 * limit


def test_a_title_goes_with_the_list_under_it_and_a_sentence_does_not():
    assert [block.text for block in blocks("**Zone A** (ferry) — costs\n- dues\n\nThat is all.\n\n- Other")] == [
        "Zone A (ferry) — costs\n- dues",
        "That is all.",
        "- Other",
    ]


def test_a_bold_line_with_a_remark_in_brackets_is_a_heading():
    found = blocks("**1. Dues are doubled**\n\nHalve them.\n\n**2. `*.csv` is stale** (`rates.py:5`)\n\nReload it.")
    assert [block.heading for block in found] == ["1. Dues are doubled", "2. `*.csv` is stale (`rates.py:5`)"]
