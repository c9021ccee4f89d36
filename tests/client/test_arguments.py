import time

import pytest

from recall_client.cli import commands, manual
from recall_client.cli.arguments import HelpRequested, UsageError, parse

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
def test_dates_are_utc_and_until_includes_its_day(monkeypatch, date, since, until):
    monkeypatch.setattr(time, "time", lambda: MARCH_1 + 7 * DAY + 60)
    assert (parse(["log", "--since", date]).since, parse(["log", "--until", date]).until) == (since, until)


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
        ("log --since 2026-03-02 --until 2026-03-01", "later than"),
        ("forget", "give one of"),
        ("forget secret --all", "give one of"),
        ("note --list x", "give one of"),
        ("show --json", "recall show --help"),
    ],
)
def test_a_wrong_line_says_what_is_wrong(line, message):
    with pytest.raises(UsageError) as error:
        parse(line.split())
    assert message in str(error.value)


@pytest.mark.parametrize("name", manual.COMMANDS)
def test_each_command_exists_and_has_help_with_an_example(name):
    assert name == "hook" or callable(getattr(commands, f"do_{name}"))
    with pytest.raises(HelpRequested, match=f"examples:\n  recall {name}"):
        parse([name, "--help"])


def test_project_may_come_before_the_command():
    assert parse(["--project", "shop", "show"]).project == parse(["show", "--project=shop"]).project == "shop"
