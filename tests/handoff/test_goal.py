import pytest

LOG = "Traceback (most recent call last):\n  File \"pay.py\", line 3, in charge\nKeyError: 'currency'"


@pytest.mark.parametrize("opening", ["continue", "hi", "/review", "commit and push"])
def test_the_first_real_request_is_the_goal(project, opening):
    session = project.session()
    session.turn(f"<command-name>{opening}</command-name>" if opening[0] == "/" else opening, "Ready.")
    session.user("Add gift wrapping to the checkout").edit("checkout.py").reply("Wrapping is offered at checkout.")
    assert project.text()["Goal"].strip() == "«Add gift wrapping to the checkout» (Sun 1 Mar; carried out)"


def test_continue_alone_carries_the_goal_on(project):
    project.session().user("Add gift wrapping to the checkout").edit("checkout.py").interrupt()
    project.session().user("continue").edit("checkout.py").reply("Wrapping is offered at checkout.")
    assert project.text()["Goal"].strip() == "«Add gift wrapping to the checkout» (Sun 1 Mar; carried out)"


def test_so_does_a_bare_word_in_a_language_without_cues(project):
    project.session().user("Add gift wrapping to the checkout").edit("checkout.py").interrupt()
    project.session().user("devam et").edit("checkout.py").reply("Paketleme eklendi.")
    assert "gift wrapping" in project.text()["Goal"]


def test_a_slash_command_is_a_goal_by_its_arguments(project):
    command = "<command-name>/fix</command-name><command-args>{}</command-args>"
    project.session().user(command.format("the flaky cart badge")).edit("badge.js").reply("Done.")
    assert "the flaky cart badge" in project.text()["Goal"]


@pytest.mark.parametrize("opening", ["Implement the following plan:\n\n", ""])
def test_a_pasted_plan_gives_its_title(project, opening):
    plan = "# Plan: Move sessions into Redis\n\n## Context\nCookies are too small.\n\n## Steps\n1. Add the client"
    project.session().user(opening + plan).edit("sessions.py").reply("Sessions are in Redis.")
    goal = project.text()["Goal"]
    assert "Move sessions into Redis" in goal
    assert ("«" in goal) == (not opening)


@pytest.mark.parametrize(
    "prompt",
    [
        "Why does paying by card crash?\n" + LOG,
        LOG + "\n\nWhy does paying by card crash?",
        "2026-03-01 09:00:01 INFO worker started\n" * 900 + LOG + "\nWhy does paying by card crash?",
        f"```\n{LOG}\n```\nWhy does paying by card crash?",
    ],
    ids=["after", "before", "long", "fenced"],
)
def test_a_pasted_log_is_set_apart_from_the_request(project, prompt):
    project.session().user(prompt).edit("pay.py").reply("The currency was missing.")
    assert "Why does paying by card crash?" in project.text()["Goal"]
    assert "Traceback" not in project.text()


@pytest.mark.parametrize(
    ("request_", "path"),
    [
        ("Now let's switch to the newsletter: add an unsubscribe link", "mail.py"),
        ("Implement a CSV export for the monthly sales report", "export.py"),
        ("Yes, good. Now add rate limiting to the public API", "api.py"),
        ("Commit that, then add rate limiting to the public API", "api.py"),
        ("Sistema l'esportazione dei rapporti mensili", "export.py"),
        ("The login page hangs on Safari after a password reset", "login.js"),
    ],
)
def test_a_new_topic_is_the_goal(project, request_, path):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py").reply("Wrapping is in.")
    session.user(request_).edit(path).reply("That is in place.")
    assert project.text()["Goal"].strip() == f"«{request_}» (Sun 1 Mar; carried out)"


@pytest.mark.parametrize(
    "follow_up",
    [
        "add a test for the gift wrapping",
        "commit this",
        "Your memory is wrong about the goal of this work",
        "yes, add a fallback for older receipt printers",
    ],
)
def test_a_follow_up_is_not(project, follow_up):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py").reply("Wrapping is in.")
    session.turn(follow_up)
    assert project.text()["Goal"].strip() == "«Add gift wrapping to the checkout» (Sun 1 Mar; carried out)"


def test_a_change_of_approach_in_the_same_files_keeps_the_goal(project):
    session = (
        project.session().user("Add rate limiting to the login endpoint").edit("limits.py").reply("It uses Redis.")
    )
    session.user("Use Postgres, because we cannot run another service").edit("limits.py").edit("0007.sql").reply(
        "Done."
    )
    assert project.text()["Goal"].strip() == "«Add rate limiting to the login endpoint» (Sun 1 Mar; carried out)"


def test_a_goal_in_doubt_is_quoted_in_its_place_and_not_called_the_goal(project):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py").reply("Wrapping is in.")
    session.user("Investigate the slow nightly export").read("a.py").read("b.py").read("c.py").reply("It scans twice.")
    text = project.text()
    assert not text["Goal"]
    assert "User: «Add gift wrapping to the checkout»" in text["Summary"]


def test_a_rewound_turn_is_not_current(project):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py").reply("Wrapping is in.")
    fork_point = session.parent
    session.user("Now rewrite everything in Elm. Never use JavaScript again.").todos(pending=["Port the cart to Elm"])
    session.bash("elm make", "error: no elm.json", 1).turn("go on", "The Elm port has begun with the cart view.")
    session.parent = fork_point
    session.turn("Charge two euros for wrapping", "Wrapping costs two euros.")
    text = project.text()
    assert "Wrapping costs two euros" in text
    assert "elm" not in text.lower()


def test_a_document_given_to_a_command_is_a_goal_and_proceeding_is_not(project):
    command = "<command-name>/implement</command-name><command-args>@plans/gift-wrapping.md</command-args>"
    session = project.session().user(command).edit("checkout.py").reply("Phase 1 is done.")
    session.user("proceed with phase 2").edit("paper.py").reply("Phase 2 is done.")
    assert "«/implement @plans/gift-wrapping.md»" in project.text()["Goal"]


def test_an_earlier_sessions_goal_is_not_claimed_for_work_on_other_files(project):
    project.session().user("Add gift wrapping to the checkout").edit("checkout.py").reply("It is offered.")
    project.session().user("fix ci").edit("ci.yml").reply("The cache key was wrong.")
    assert not project.text()["Goal"]


def test_a_goal_says_how_many_commits_were_made_since(project):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py")
    session.bash("git commit -am Wrap", "[main abc1234] Wrap").reply("It is offered.")
    assert (
        project.text()["Goal"].strip() == "«Add gift wrapping to the checkout» (Sun 1 Mar; carried out; 1 commit since)"
    )


@pytest.mark.parametrize(
    "later",
    [
        "Explain the three warnings in the start-up log",
        "how long does the build take?",
        "Почему падает экспорт отчётов",
    ],
)
def test_a_request_that_the_user_has_moved_on_from_is_not_the_goal(project, later):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py").reply("Wrapping is in.")
    session.turn(later)
    handoff = project.handoff()
    assert not project.text()["Goal"]
    assert handoff.headline == later


def test_a_goal_with_a_next_step_is_not_called_carried_out(project):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py")
    session.reply("The form is in.\n\nRemaining:\n- Charge for the paper")
    assert project.text()["Goal"].strip() == "«Add gift wrapping to the checkout» (Sun 1 Mar)"


def test_a_short_request_with_a_link_is_a_goal(project):
    session = project.session().user("fix this https://example.org/shop/issues/12").edit("tax.py").reply("It is fixed.")
    session.turn("ok, open a PR")
    assert "issues/12" in project.text()["Goal"]


def test_the_goal_holds_again_once_the_work_returns_to_its_files(project):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py").reply("Wrapping is in.")
    session.turn("Explain the three warnings in the start-up log", "They are harmless.")
    assert not project.text()["Goal"]
    for request in ("Offer ribbons with the wrapping", "Charge two euros for the wrapping"):
        session.user(request).edit("checkout.py").reply("That is in place.")
    assert project.text()["Goal"].strip() == "«Add gift wrapping to the checkout» (Sun 1 Mar; 3 turns before the last)"


def test_stray_lines_inside_a_pasted_log_go_with_it_and_typed_ones_stay(project):
    prompt = f"Why does paying crash?\n{LOG}\npackages/pay build$ tsup\n{LOG}\nThen I tried 2 other cards:\n{LOG}"
    project.session().user(prompt).edit("pay.py").reply("The currency was missing.")
    assert "tsup" not in project.text()
    assert "Then I tried 2 other cards:" in project.text()
