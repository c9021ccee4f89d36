"""What an edit of context.md means."""

import re
import textwrap

import pytest

from recalld.handoff.edits import Edits, edits_of, line_hashes

RULE = "«Never log card numbers.»"


@pytest.fixture
def page(project):
    project.note("Staging is rebuilt every night", "a1b2c3")
    session = project.session().user("Add CSV export to the invoice list page, with a header. Never log card numbers.")
    session.edit("export.py").reply("The export writes one row for each invoice, oldest first, as `*.csv` files.")
    session.user("ok").todos(pending=["Translate the column headers", "Document the export"]).edit("export.py")
    session.reply("Two ways remain:\n1. Stream the rows\n2. Build the file in memory\n\nWhich one?")
    return project.handoff()


def edited(page, change, **options):
    return edits_of(change(page.markdown), line_hashes(page), **options)


def item(page, words):
    return next(item for item in page.items if words in item.text)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\n".join(textwrap.fill(line, 30) for line in text.split("\n")),
        lambda text: re.sub(r"\n(?=[^#\n-])", " ", text.replace("\n", "\n\n", 1)),
        lambda text: text.replace("- ", "* ").replace("[", "\\[").replace("\n", "  \n\n"),
    ],
    ids=["same", "wrapped", "joined", "formatted"],
)
def test_formatting_means_nothing(page, change):
    assert edited(page, change) == Edits()


@pytest.mark.parametrize("words", ["card numbers", "column headers", "Which one?", "Staging"])
def test_a_deleted_item_is_removed(page, words):
    gone = item(page, words)
    assert edited(page, lambda text: text.replace(gone.line + "\n", "")) == Edits(True, removed=[gone.key])


def test_a_changed_rule_is_replaced_by_a_note(page):
    rule = item(page, "card numbers")
    edits = edited(page, lambda text: text.replace(rule.line, rule.line.replace("card", "phone")))
    assert edits == Edits(True, removed=[rule.key], notes=["Never log phone numbers."])


def test_a_changed_step_stays_a_step_even_if_wrapped(page):
    step = item(page, "column headers")
    new = textwrap.fill(step.line.replace("headers", "headers into French and Dutch"), 30)
    edits = edited(page, lambda text: text.replace(step.line, new))
    assert edits == Edits(True, [step.key], to_dos=["Translate the column headers into French and Dutch"])


@pytest.mark.parametrize("before", ["## Next steps", "## Summary", "## Files touched", "- «Never", "User: «ok»"])
def test_a_new_line_anywhere_is_a_note(page, before):
    edits = edited(page, lambda text: text.replace(before, f"- The v1 API is frozen!\n{before}", 1))
    assert edits == Edits(True, notes=["The v1 API is frozen!"])


def test_a_changed_or_deleted_goal_is_the_goal(page):
    old = page.markdown.partition("## Goal\n")[2].partition("\n")[0]
    assert (
        edited(page, lambda text: text.replace(old, "Ship the export\nby Friday")).goal == "Ship the export by Friday"
    )
    assert edited(page, lambda text: text.replace(old, "")) == Edits(True, goal="")


def test_a_wrapped_sentence_is_one_note_and_a_ticked_item_is_removed(page):
    assert edited(page, lambda text: f"{text}Deploy on Tuesdays, and tell\nsupport first.\nBe brief.\n").notes == [
        "Deploy on Tuesdays, and tell support first.",
        "Be brief.",
    ]
    step = item(page, "column headers")
    assert edited(page, lambda text: text.replace(f"- {step.text}", f"- [x] {step.text}")) == Edits(True, [step.key])


def test_a_changed_quotation_does_not_become_the_users_words(page):
    assert edited(page, lambda text: text.replace("oldest first", "newest first")) == Edits(True)


def test_an_emptied_cut_or_overwritten_file_removes_nothing(page):
    assert edited(page, lambda text: "") == Edits(True)
    assert edited(page, lambda text: "Deploy on Mondays") == Edits(True, notes=["Deploy on Mondays"])
    assert edited(page, lambda text: text.partition("## Standing")[0], whole=False) == Edits(True)
    assert edited(page, lambda text: text + "".join(f"Pasted line {n}\n" for n in range(60))) == Edits(True)


def test_a_reworded_goal_loses_its_date_and_count_of_commits(project):
    session = project.session().user("Add gift wrapping to the checkout").edit("checkout.py")
    session.bash("git commit -am Wrap", "[main abc1234] Wrap").reply("It is offered.")
    edits = edited(project.handoff(), lambda text: text.replace("gift wrapping", "gift cards", 1))
    assert edits.goal == "Add gift cards to the checkout"
