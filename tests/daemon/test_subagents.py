"""What a subagent is given at its start."""

import json

from tests.support.sandbox import context_of

RULE = "Never edit the vendor folder."


def start(project, session, **options):
    return project.hook("SubagentStart", session, agent_id="a1", agent_type="Explore", **options)


def test_it_gets_the_instructions_and_nothing_else(local):
    project = local.project()
    project.work("Add the postcode field")
    session = project.session().user(RULE)
    project.hook("UserPromptSubmit", session, prompt=RULE)

    output = start(project, session)
    assert f"«{RULE}»" in context_of(output)
    assert "postcode" not in context_of(output)
    assert output["systemMessage"] == "Recall: gave a subagent 1 standing instruction."


def test_it_gets_whole_instructions_in_800_bytes(local):
    project = local.project()
    project.work("Add the coupon field")
    for number in range(30):
        project.client.note(f"Keep table {number} of the ledger sorted by date")
    context = context_of(start(project, project.session()))
    assert 700 < len(context.encode()) <= 800
    assert "table 29" in context and context.count("«") == context.count("»")


def test_it_gets_nothing_that_is_absent_known_dismissed_or_turned_off(local):
    project = local.project()
    session = project.session()
    assert not start(project, session)
    project.work("Add the coupon field")
    assert not start(project, session)
    project.work(RULE)
    assert start(project, session)
    assert not start(project, session, env={"RECALL": "off"})
    (project.root / "CLAUDE.md").write_text(RULE)
    assert not start(project, session)
    (project.root / "CLAUDE.md").unlink()
    project.configure(on_start="off")
    assert not start(project, session)
    project.configure(on_start="ask")
    [rule] = json.loads(local.recall("show", "--json", cwd=project.root).stdout)["items"]
    project.client.dismiss(rule["id"])
    assert not start(project, session)
