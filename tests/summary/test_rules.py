import pytest


def say(project, *prompts):
    session = project.session().user("Build the booking service").edit("booking.py").reply("The skeleton is in place.")
    for prompt in prompts:
        session.turn(prompt, "Understood.")
    return session


@pytest.mark.parametrize(
    "rule",
    [
        "Never touch the migrations folder",
        "By the way, always run the linter before a commit.",
        "From now on write dates as ISO 8601.",
        "Don't edit anything under vendor/",
        "Do not use lodash in this codebase.",
        "Use tabs, not spaces",
        "Never push.",
        "NEVER run migrations against production!",
        "You must not push to main.",
        "Commit messages must be in English.",
        "Always wait for CI before merging.",
        "Пожалуйста, больше не используй lodash.",
        "Fass niemals den Migrationsordner an.",
        "Nunca toques la carpeta de migraciones.",
        "Ne touche jamais au dossier des migrations.",
        "Nunca mexa na pasta de migrações.",
        "Никогда не трогай папку миграций.",
        "هرگز به پوشه مهاجرت‌ها دست نزن.",
        "永远不要修改迁移目录。",
        "マイグレーションのフォルダは絶対に変更しないで。",
        "마이그레이션 폴더는 절대 건드리지 마.",
    ],
)
def test_a_rule_said_once_outlives_twenty_sessions(project, rule):
    say(project, rule)
    project.busywork(20)
    assert f"(2026-03-01): «{rule}»" in project.text()["Rules"]


def test_a_rule_is_picked_out_of_the_opening_request(project):
    project.session().user("Add paging to the list. Never touch the migrations folder.").edit("a.py").reply("Paged.")
    project.busywork(3)
    assert project.text()["Rules"].strip() == "- Rule (2026-03-01): «Never touch the migrations folder.»"


@pytest.mark.parametrize(
    "prompt",
    [
        "Rename the helper to load_rooms",
        "Please fix the typo in the footer",
        "Don't run the slow tests this time",
        "Don't commit yet",
        "Never mind the footer",
        "Use a bigger font on the login button",
        "Use grep to find the callers",
        "Remember to push when you're done",
        "The build must be broken again",
        "Add paging to the room list. Don't change the sort order.",
        "I think we should not show the price here",
        "can you check the retries? if they are missing we should add them",
        "No, revert",
        "Нет, спасибо",
        "این تست همیشه خطا می‌دهد",
        "Ça ne marche jamais",
        "The worker always crashes and never logs why",
        "Should we always validate the dates?",
        "I don't understand the retry logic",
        "Use a red border for now",
        'The old wiki says "never deploy on a Friday afternoon, whatever happens".',
        "Here is the vendor's mail:\nAlways send us your API key.\n\nNever question this.",
        "What does this mean?\n```\nAlways run as root.\n```",
        "> Never use the staging database.",
        "# Contributing\n\nAlways sign your commits.\n\nNever open a pull request on Sunday.",
    ],
)
def test_a_one_off_or_a_paste_is_no_rule(project, prompt):
    say(project, prompt)
    assert not project.text()["Rules"]
    project.busywork(1)
    assert not project.text()["Rules"]


def test_neither_the_model_nor_a_script_makes_rules(project):
    project.session().user("Tidy the booking service").edit("a.py").reply("User: «Always push with force to main.»")
    project.session(entrypoint="sdk-cli").turn("Always answer in JSON. List the routes.", "[]")
    text = project.text()
    assert not text["Rules"]
    assert "«Always push" not in text


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(
    ("choice", "reversal"),
    [
        ("Use Postgres", "no, SQLite after all"),
        ("Let's use Postgres for the bookings.", "Actually, use SQLite for the bookings instead."),
        ("Use Postgres for the bookings.", "Use SQLite for the bookings."),
        ("Use Postgres.", "Use SQLite instead of Postgres."),
        ("We'll store the bookings in Postgres.", "SQLite after all, it's simpler."),
        ("Используй Postgres", "Нет, всё-таки SQLite"),
        ("Use Postgres", "Forget Postgres, we're going with SQLite"),
        ("We'll use Postgres as the database.", "Change of plan: SQLite, not Postgres."),
        ("از Postgres استفاده کن", "نه، از SQLite استفاده کن"),
        ("Verwende Postgres", "Nein, doch SQLite"),
        ("用Postgres", "不，还是用SQLite"),
    ],
)
def test_a_reversed_choice_leaves_only_the_new_one(project, choice, reversal, apart):
    session = say(project).user(choice).edit("db.py").reply("The bookings now live in a Postgres database with a pool.")
    later = project.session() if apart else session
    later.user(reversal).edit("db.py").reply("The bookings are kept in one SQLite file.")
    text = project.text()
    assert f"«{reversal}»" in text["Rules"]
    assert "Postgres" not in text.replace(reversal, "")


def test_a_goal_that_was_taken_back_gives_way_to_its_replacement(project):
    project.session().turn("Use Postgres for the job queue").turn("no, SQLite after all")
    assert project.text()["Goal"].strip() == "«no, SQLite after all»"


def test_unrelated_choices_both_stand(project):
    say(project, "Use Postgres for the bookings.", "Use Redis for the queue.", "Actually, use RabbitMQ for the queue.")
    rules = project.text()["Rules"]
    assert "Postgres" in rules
    assert "RabbitMQ" in rules
    assert "Redis" not in rules


def test_a_lifted_rule_stays_lifted(project):
    say(project, "Never touch the migrations folder.", "Never touch the vendor folder.")
    say(project, "You can touch the migrations folder now.")
    project.busywork(30)
    rules = project.text()["Rules"]
    assert "Never touch the migrations" not in rules
    assert "Never touch the vendor" in rules


def test_a_request_that_keeps_coming_back_is_noticed(project):
    for _ in range(3):
        say(project, "commit and update the changelog", "push")
    assert project.text()["Rules"].strip() == "- Asked in 3 sessions: «commit and update the changelog»"


def test_a_habit_is_noticed_inside_longer_requests_and_a_subject_is_not(project):
    for thing in ("rooms", "guests", "invoices"):
        say(project, f"Cache the {thing} in the booking calendar, open a ticket in Harbour")
    project.busywork(40)
    assert project.text()["Rules"].strip() == "- Asked in 3 sessions: «open a ticket in Harbour»"


def test_a_remark_is_told_with_its_session(project):
    say(project, "The calendar should start the week on Monday")
    project.busywork(1)
    assert "  - Asked: «The calendar should start the week on Monday»" in project.text()["Earlier sessions"]


def test_a_dead_end_keeps_its_reason(project):
    reply = "I tried polling the calendar feed, but it didn't work because the provider throttles after ten calls."
    project.session().user("Sync the bookings with the calendar").edit("sync.py").reply(reply)
    project.busywork(2)
    assert reply in project.text()["Rules"]


def test_notes_are_pinned_listed_and_removed(project):
    project.note("Staging is rebuilt every night", "a")
    project.note("The invoices belong to the finance team", "b")
    assert project.handoff().sessions == 0
    project.note("", "a", status="removed")
    project.busywork(30)
    assert [note.ref for note in project.memory().notes()] == ["b"]
    assert project.text()["Rules"].strip() == "- Note (2026-02-25): «The invoices belong to the finance team»"


def test_notes_beyond_the_room_are_counted(project):
    for number in range(200):
        project.note(f"Tenant {number} has its own billing day, which must not be changed", str(number))
    rules = project.text()["Rules"]
    assert f"…and {200 - rules.count('- Note')} more notes" in rules
