"""Gemini CLI's settings: JSON that may have comments, which an edit must keep."""

import json
import re
from typing import Any, NamedTuple

from recall_client.install.settings_file import BrokenFile, SettingsFile

_STRING_OR_COMMENT = re.compile(r'(?s)("(?:[^"\\]|\\.)*+"?)|//[^\r\n]*|/\*.*?(?:\*/|\Z)')
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class GeminiSettings(SettingsFile):
    """Gemini CLI's settings file. One with comments is edited in place, a member at a time."""

    def _rendered(self) -> str:
        text = self._text()
        if _blanked(text) == text:
            return super()._rendered()
        while (edited := _edited(text, _blanked(text).index("{"), self.values)) != text:
            text = edited
        return text

    def _text(self) -> str:
        try:
            return self._raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise BrokenFile(self.path, "is not JSON in UTF-8") from None

    def _json(self) -> str:
        return _blanked(self._text())


class _Member(NamedTuple):
    key: str | None  # None in a list.
    value: Any
    start: int
    value_start: int
    end: int


def _blanked(text: str) -> str:
    """Return the text with spaces in place of its comments."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """Return the members of the object or list that opens here, and where it closes."""

    def following(position: int) -> int:
        return found.end() if (found := _SEPARATORS.match(plain, position)) else position

    members, start = [], following(opening + 1)
    while plain[start] not in "]}":
        key, after_key = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (None, start)
        value, end = _DECODER.raw_decode(plain, following(after_key))
        members.append(_Member(key, value, start, following(after_key), end))
        start = following(end)
    return members, start


def _edited(text: str, opening: int, wanted: Any) -> str:
    """Make one change that brings the object or list at `opening` nearer to `wanted`. New members go last."""
    plain = _blanked(text)
    members, closing = _members(plain, opening)
    missing = list(wanted.items()) if isinstance(wanted, dict) else [(None, value) for value in wanted]
    for member in reversed(members):  # Of two equal keys, the last counts.
        if (member.key, member.value) in missing:
            missing.remove((member.key, member.value))
        elif member.key in dict(missing).keys() - {None}:
            if isinstance(member.value, dict | list) and type(member.value) is type(wanted[member.key]):
                return _edited(text, member.value_start, wanted[member.key])
            return text[: member.value_start] + json.dumps(wanted[member.key]) + text[member.end :]
        else:
            return _without(text, plain, member, members)
    return _with(text, plain, missing[0], members, closing) if missing else text


def _without(text: str, plain: str, member: _Member, members: list[_Member]) -> str:
    """Remove a member and its comma. `plain` is the text with its comments blanked."""
    start = len(text[: member.start].rstrip()) if re.match(r",?\r?\n", text[member.end :]) else member.start
    if member is not members[-1]:
        comma = plain.index(",", member.end)
        return text[:start] + text[member.end : comma] + text[comma + 1 :]
    comma = plain.rindex(",", 0, member.start) if len(members) > 1 else start
    return text[:comma] + text[comma + 1 : start] + text[member.end :]


def _with(text: str, plain: str, new: tuple[str | None, Any], members: list[_Member], closing: int) -> str:
    """Add a member to the object or list that ends at `closing`, indented one step more than that line."""
    line = plain[plain.rfind("\n", 0, closing) + 1 :]
    newline = ("\r\n" if "\r\n" in text else "\n") + line[: len(line) - len(line.lstrip(" \t"))] + "  "
    written = ("" if new[0] is None else f"{json.dumps(new[0])}: ") + json.dumps(new[1], indent=2)
    place = len(text[:closing].rstrip())  # After any comment on the last member.
    before = f"{text[: members[-1].end]},{text[members[-1].end : place]}" if members else text[:place]
    return before + f"\n{written}".replace("\n", newline) + text[place:]
