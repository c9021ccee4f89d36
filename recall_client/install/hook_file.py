"""Recall's entries in a JSON file of hooks: `{"hooks": {EVENT: [{"hooks": [HOOK]}]}}`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from recall_client.install.agent_files import refusal
from recall_client.install.findings import RUN_INSTALL, Finding, probe
from recall_client.install.json_file import JsonFile
from recall_shim.settings import is_ours


class HookFile(JsonFile):
    """Finds, sets and removes Recall's hooks in a file. One of another shape raises RecallError.

    A hook is ours if its command names `recall_shim.settings.SCRIPT`.
    """

    def ours(self, event: str) -> list[dict[str, Any]]:
        return [hook for group in self.groups(event) for hook in group.get("hooks", []) if is_ours(hook)]

    def groups(self, event: str) -> list[dict[str, Any]]:
        groups: list[Any] = self.get("hooks", event, empty=[])
        if not all(isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups):
            raise refusal(self.path, f'must have a list of {{"hooks": […]}} objects under hooks.{event}')
        return groups

    def set_group(self, event: str, group: dict[str, Any]) -> None:
        """Make `group` the only one with a hook of ours for this event."""
        if group not in self.groups(event) or len(self.ours(event)) > 1:
            self.set("hooks", event, to=[*self._without_ours(event), group])

    def remove_ours(self, events: Iterable[str]) -> None:
        for event in filter(self.ours, events):
            self.set("hooks", event, to=self._without_ours(event))

    def examine(self, events: Sequence[str]) -> Iterator[Finding]:
        """Check that each event has our hook, and that the hook reaches the daemon."""
        if missing := [event for event in events if not self.ours(event)]:
            yield Finding("FAIL", "hooks", f"{self.path} lacks those for {', '.join(missing)}", RUN_INSTALL)
            return
        yield Finding("ok", "hooks", f"registered in {self.path}")
        hook = self.ours(events[0])[0]
        command = [hook.get("command"), *hook["args"]] if "args" in hook else ["/bin/sh", "-c", hook["command"]]
        yield probe(command, RUN_INSTALL)

    def _without_ours(self, event: str) -> list[dict[str, Any]]:
        kept = []
        for group in self.groups(event):
            hooks = group.get("hooks", [])
            others = [hook for hook in hooks if not is_ours(hook)]
            if others == hooks:
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        return kept
