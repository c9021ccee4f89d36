"""Claude Code's adapter under the contract that every adapter must pass."""

import json
import re
from pathlib import Path

import pytest

from recalld.clients.adapter import SessionRef
from tests.clients.contract import AdapterContract, some_id
from tests.support.transcripts import Transcript

HOOKS = {"start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop", "end": "SessionEnd"}


class ClaudeSession:
    def __init__(self, transcript, new_ids):
        self.transcript, self.new_ids, self.turn = transcript, new_ids, transcript.turn
        self.ref = SessionRef(str(transcript.path), transcript.session, transcript.cwd)

    def turn_in_pieces(self, prompt, reply):
        lines = Transcript(session=self.ref.session, cwd=self.ref.directory).turn(prompt, reply).lines
        for line in lines:
            for piece in (line[:1], line[1:-9], line[-9:-2], line[-2:-1], line[-1:]):
                self.transcript.raw(piece)
                yield

    def fork(self):
        path = self.transcript.path.with_stem(some_id())
        return ClaudeSession(self.transcript.fork(path, new_ids=self.new_ids), self.new_ids)

    def rewrite(self):
        records = map(json.loads, self.transcript.lines)
        self.transcript.path.write_text("".join(json.dumps({"slug": "x", **record}) + "\n" for record in records))

    def spoil(self):
        self.transcript.record("novel")

    def payload(self, kind):
        fields = {"session_id": self.ref.session, "transcript_path": self.ref.path, "cwd": self.ref.directory}
        return json.dumps({"hook_event_name": HOOKS[kind], **fields}).encode()


class TestClaudeCode(AdapterContract):
    @pytest.fixture
    def new_session(self, project, request):
        folder = Path.home() / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project.root))
        folder.mkdir(parents=True)
        return lambda id: ClaudeSession(
            Transcript(folder / f"{id}.jsonl", cwd=project.root), getattr(request, "param", False)
        )

    @pytest.mark.parametrize("new_session", [True], indirect=True)
    @pytest.mark.parametrize(
        "test",
        [
            AdapterContract.test_a_fork_adds_only_its_own_turns,
            AdapterContract.test_a_paused_turn_stays_out_of_the_session_and_its_fork,
            AdapterContract.test_a_turn_with_capture_off_stays_out_of_a_fork,
        ],
    )
    def test_forks_that_the_sdk_gives_new_ids(self, project, session, new_session, test):
        test(self, project, session)
