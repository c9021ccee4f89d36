import time

import pytest

from recall_client import dates, formats
from recall_client.cli.arguments import HelpRequested, parse
from recall_client.cli.declaration import COMMANDS
from recall_client.cli.execution import execute

MARCH_1 = 1772323200
DAY = 86_400


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["why", "Redis?"], "why Redis?"),
        (["-rf"], "-rf"),
        (["git", "push", "--force-with-lease"], "git push --force-with-lease"),
        (["--lim"], "--lim"),
        (["-hello"], "-hello"),
        (["-----BEGIN", "KEY"], "-----BEGIN KEY"),
        (["--force push"], "--force push"),
        (["a", "--limit", "3", "b"], "a b"),
        (["--file", "-odd.py", "-"], "-"),
        (["--", "--json", "--"], "--json --"),
        (['"NEAR(a b)" *'], '"NEAR(a b)" *'),
    ],
)
def test_any_query_is_text(arguments, text):
    assert parse(["search", *arguments]).text == text


@pytest.mark.parametrize(
    ("date", "since", "until"),
    [
        ("2026-03-01", MARCH_1, MARCH_1 + DAY),
        (" 2026-03-01 02:00 UTC", MARCH_1 + 7200, MARCH_1 + 7200),
        ("2026-03-01t02:00+02:00", MARCH_1, MARCH_1),
        ("Today", MARCH_1 + 7 * DAY, MARCH_1 + 8 * DAY),
        ("yesterday", MARCH_1 + 6 * DAY, MARCH_1 + 7 * DAY),
        ("1w", MARCH_1 + 60, MARCH_1 + 60),
    ],
)
def test_until_includes_its_day(monkeypatch, zone, date, since, until):
    zone("UTC")
    monkeypatch.setattr(time, "time", lambda: MARCH_1 + 7 * DAY + 60)
    assert (parse(["log", "--since", date]).since, parse(["log", "--until", date]).until) == (since, until)


def test_typed_dates_are_local_and_follow_the_clocks_change(monkeypatch, zone):
    zone("PST8PDT,M3.2.0,M11.1.0")
    monkeypatch.setattr(time, "time", lambda: MARCH_1 + 9 * DAY + 3600)  # The evening of 9 March there.
    midnight = MARCH_1 + 7 * DAY + 8 * 3600
    assert dates.span("2026-03-08") == dates.span("yesterday") == (midnight, midnight + 23 * 3600)
    assert dates.span("2026-03-08T01:00")[0] == midnight + 3600
    assert dates.span("2026-03-01 02:00 UTC")[0] == MARCH_1 + 7200


def test_shown_times_are_local_but_not_those_that_people_wrote(zone):
    zone("PST8")
    assert formats.moment("2026-03-11T01:30:00.000Z") == "2026-03-10 17:30"
    assert formats.moment("0001-01-01T00:00:00.000Z").startswith("0001")
    history = "## Session 8c · {0} · main\n\n**You** · {1}\n> **You** · 2026-03-11 01:30\n"
    text = history.format("2026-03-11 01:30 UTC", "2026-03-11 01:30")
    assert formats.log({"text": text, "omitted": 0}) == history.format(*["2026-03-10 17:30"] * 2)


def test_the_overview_is_grouped_and_fits_80_columns():
    with pytest.raises(HelpRequested, match="every day:\n  show") as shown:
        parse([])
    assert max(map(len, str(shown.value).splitlines())) <= 80


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("serach x", "Did you mean `recall search`?"),
        ("search", "give some words"),
        ("search x --kind note", "invalid choice"),
        ("search x --limit 0", "from 1 up"),
        ("search x --limit 1001", "1000 at most"),
        ("search x --file", "expected one argument"),
        ("log --since 03/01/2026", "2026-03-01"),
        ("log --until 9999-12-31", "2026-03-01"),
        ("log --since 2026-03-02 --until 2026-03-01", "later than"),
        ("forget", "give one of"),
        ("forget secret --all", "give one of"),
        ("note --list x", "give one of"),
        ("note --global Deploy from main", "there is no option --global"),
        ("note --lsit", "there is no option --lsit"),
        ("goal --json -g Ship it", "there is no option -g"),
        ("dismiss --id=f3a1", "there is no option --id"),
        ("forget --yes --everywhere secret", "put -- before it"),
        ("resume --last", "there is no option --last"),
        ("search --al redis", "there is no option --al"),
        ("show --yaml", "recall show --help"),
    ],
)
def test_a_wrong_line_says_what_is_wrong(local, capsys, line, message):
    assert execute(line.split()) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_with_an_example(name):
    with pytest.raises(HelpRequested, match=f"examples:\n  recall {name}"):
        parse([name, "--help"])


def test_project_may_come_before_the_command():
    assert parse(["--project", "shop", "show"]).project == parse(["show", "--project=shop"]).project == "shop"
