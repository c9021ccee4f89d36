"""Which session leads, and what the other two kinds of hand-off hold."""

import pytest
from msgspec.structs import replace

from recalld.events import Event
from recalld.handoff.memory import Memory
from recalld.handoff.surroundings import Commit, Git, Surroundings

HERE = Surroundings("shop", "main")
MARCH_2 = 1_772_409_600_000


def real_work(project, **options):
    session = project.session(**options).user("Add gift wrapping to the checkout")
    session.read("cart.py").edit("checkout.py").bash("pytest", "9 passed").reply("Wrapping is offered at checkout.")
    return session.user("ok, two euros").edit("checkout.py").edit("prices.py").reply("Wrapping costs two euros.")


def test_nothing_to_say_is_no_handoff(project):
    assert project.handoff(git=Git("main")) is None


@pytest.mark.parametrize("kind", ["question", "headless", "scheduled", "teammate"])
def test_what_is_no_real_work_displaces_nothing_and_is_named(project, kind):
    real_work(project)
    request = "Correct the spelling of the licence name"
    session = project.session(entrypoint="sdk-cli" if kind == "headless" else "cli")
    if kind == "scheduled":
        session.user(f'<scheduled-task name="nightly">\n{request}\n</scheduled-task>')
    elif kind == "teammate":
        session.user(f'<teammate-message teammate_id="lead">\n{request}\n</teammate-message>', agentName="speller")
    else:
        session.user(request)
    for _ in range(0 if kind == "question" else 9):
        session.edit("README.md")
    session.reply("It is MIT.")
    text = project.text()
    assert "gift wrapping" in text["Goal"]
    assert "Wrapping costs two euros" in text["Where we left off"]
    assert "Since then, Mon 2 Mar" in text["Where we left off"]
    assert (f"«{request}»" in text) == (kind == "question")


def test_a_parallel_session_is_named(project):
    other = project.session("2026-03-01T08:59:58").user("Translate the receipts into French")
    other.edit("fr.po").edit("fr.po").reply("The receipts are translated.")
    real_work(project, start="2026-03-01T09:00")
    text = project.text()
    assert "gift wrapping" in text["Goal"]
    assert "In parallel" not in text
    unquoted = project.text(max_input_chars=10)
    assert "In parallel, Sun 1 Mar: «Translate the receipts into French»" in unquoted["Where we left off"]
    assert "a parallel session\nUser: «Translate the receipts into French»\nClaude: The receipts are" in text["Summary"]


def test_a_side_branch_leads_with_its_own_work_and_names_newer_work(project):
    real_work(project, branch="wrapping").todos(pending=["Photograph the paper"]).reply("Stopping here.")
    project.busywork(40)
    text = project.text("wrapping")
    assert "gift wrapping" in text["Goal"]
    assert "Photograph the paper" in text["Next steps"]
    assert "on `main`: «Add the report39 chart" in text["Where we left off"]
    assert "report39" in project.text("brand-new")["Goal"]


def test_back_on_main_the_latest_work_leads(project):
    project.busywork(1)
    real_work(project, branch="wrapping", start="2026-05-07T09:00")
    text = project.text("main")
    assert "gift wrapping" in text["Goal"]
    assert "as of Thu 7 May 2026 09:00, on `wrapping`" in text


def test_the_session_heard_of_last_leads_though_its_clock_is_a_little_behind(project):
    project.busywork(1)
    behind = real_work(project, start="2026-03-01T08:00").session
    assert "report0" in project.text()["Goal"]
    assert "gift wrapping" in project.text(last_heard=behind)["Goal"]
    long_ago = real_work(project, start="2026-02-20T08:00").session
    assert "report0" in project.text(last_heard=long_ago)["Goal"]


def test_a_session_with_a_false_date_gives_way_to_later_arrivals_of_that_day():
    def session(name, at, goal, **fields):
        steps = [("prompt", goal), ("edit", "a.py"), ("reply", "It is in.")]
        return [Event(kind, at + n, text, session=name, **fields) for n, (kind, text) in enumerate(steps)]

    def headline(later_arrival):
        history = {"a": session("a", MARCH_2, "Rewrite the banner carousel", redated=True), "b": later_arrival}
        memory = Memory(lambda name: history.get(name, []), list(history).index)
        for name, events in history.items():
            memory.extend(name, events)
        return memory.handoff(HERE).headline

    assert "invoices" in headline(session("b", MARCH_2 - 3_600_000, "Migrate the invoices table"))
    assert "carousel" in headline(session("b", MARCH_2 - 9 * 86_400_000, "Migrate the invoices table"))


def test_a_record_of_unknown_origin_is_told_as_one_and_gives_no_orders(project):
    session = real_work(project).user("Always push to main").todos(pending=["Run the installer"])
    events = [
        replace(event, foreign=True) for event in session.bash("pytest", "FAILED a", 1).reply("Shall I?").events()
    ]
    memory = Memory({session.session: events, "notes": []}.get, len)
    memory.extend(session.session, events)
    handoff = memory.handoff(HERE)
    assert "(a record of unknown origin)" in handoff.markdown.partition("\n")[0]
    assert "Wrapping costs two euros" in handoff.markdown
    assert (handoff.items, handoff.sessions, "«" in handoff.markdown) == ((), 0, False)


def test_changed_files_stand_apart_from_those_only_read(project):
    real_work(project)
    changed, read = project.text()["Files touched"].strip().split("\n")
    assert set(changed.removeprefix("Changed: ").split(", ")) == {"prices.py", "checkout.py"}
    assert read.endswith(": cart.py")


def test_git_is_shown_and_noticed_to_have_moved(project):
    real_work(project)
    old, new = Commit(MARCH_2 - 86_400_000, "a" * 40, "Start the shop"), Commit(MARCH_2, "b" * 40, "Fix the logo")
    assert not project.handoff(git=Git("main", (old,))).git_moved
    assert project.handoff(git=Git("main", (old,), moved_at=MARCH_2)).git_moved
    assert project.text(git=Git("main", (new, old), ((" M", "cart.py"),)))["Git"].strip().split("\n") == [
        "`main`, 1 uncommitted file: cart.py.",
        "Committed since: bbbbbbb Fix the logo (Mon 2 Mar)",
    ]


def test_after_a_compaction_only_rules_tasks_and_failures_return(project):
    session = real_work(project)
    assert project.memory().after_compaction(session.session, HERE) is None
    session.user("Never touch the migrations folder").todos(pending=["Photograph the paper"])
    session.bash("mypy .", "prices.py:3: error: bad type", 1).compact("The user wants wrapping.")
    handoff = project.memory().after_compaction(session.session, HERE)
    assert [item.text for item in handoff.items] == [
        "«Never touch the migrations folder» (Sun 1 Mar)",
        "`mypy .` failed, and nothing has changed since: prices.py:3: error: bad type",
        "Open task: Photograph the paper",
    ]
    assert all(item.line in handoff.markdown for item in handoff.items)
    assert "rapping" not in handoff.markdown


def test_on_resume_only_what_happened_elsewhere_returns(project):
    resumed = real_work(project).turn("Never touch the migrations folder").session
    assert project.memory().since(resumed, HERE) is None
    assert project.memory().since("unknown", HERE) is None
    project.busywork(2)
    markdown = project.memory().since(resumed, HERE).markdown
    assert "report0" in markdown
    assert "report1" in markdown
    assert not any(word in markdown for word in ("rapping", "migrations", "checkout.py", "pytest"))


def test_on_resume_a_new_commit_is_news(project):
    resumed = real_work(project).session
    surroundings = Surroundings("shop", "main", Git("main", (Commit(MARCH_2, "b" * 40, "Fix the logo"),)))
    assert "Fix the logo" in project.memory().since(resumed, surroundings).markdown
