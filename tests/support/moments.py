"""A history with a rule, and a finding that is too old for the hand-off."""

RULE = "Never edit the vendor folder."
FINDING = "A batch size of 10000 fails"
EDITED = "Edited jobs/loader.py"
ASK = "Raise the importer batch size to 20000"
SHOWN = "Recall: reminded the agent of"


def remember(project):
    old = project.session(start="2025-01-01").turn(RULE, "Understood.")
    old.user("Raise the importer batch size to 10000").edit("jobs/loader.py")
    old.reply(f"{FINDING}: the importer runs out of memory above 4000 rows.")
    for day in range(1, 29):
        session = project.session(start=f"2026-02-{day:02}").user(f"Restyle page {day} of the catalogue")
        session.edit(f"page{day}.css").reply(f"Page {day} has new fonts.")
    project.client.import_([*project.transcript_path().parent.iterdir()])
    project.client.search("indexed")
