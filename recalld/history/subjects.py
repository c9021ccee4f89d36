"""Decides whether a request says what it is about, and gives each session its one title."""

import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from recalld.events import Event
from recalld.history.requests import opening_of, title_of
from recalld.history.speakers import USER, speaker_of
from recalld.history.turns import Turn
from recalld.text import json
from recalld.text.blocks import LOG
from recalld.text.display import one_line
from recalld.text.terms import terms

_SMALL_TALK = """
hi hello hey good morning afternoon evening thanks thank yes yeah yep sure ok okay no nope please resume continue carry
proceed go ahead pick left off last time session fresh start again today lets sense sound
привет здравствуй да нет давай продолжай продолжим пожалуйста سلام بله ادامه بده
你好 继续 好的 こんにちは はい 続けて お願いします 안녕하세요 계속 계속해줘
"""
_ASKING = """
again ago already anything back bring concern continue decide earlier else everything finish forget get give go good
great happen hello help hey hi idea instead keep know last like look make maybe mean need new next one pick previous
problem question really recall remember remind resume return revisit right say see seem something start sure take talk
tell thank thing think time today try use want way week work wrong yesterday
"""
_CHORES = """
add branch broken bug build change check ci clean code commit conflict create debug draft error fail failure file find
fix git implement issue lint main master merge message open pass plan pr pull push rebase request review run show test
update write
"""
_OTHER_LANGUAGES = """
вернемся продолжи продолжим напомни почему сделай добавь исправь запусти проверь посмотри тесты ошибка коммит закоммить
ادامه برگردیم دوباره چرا اضافه درست اجرا تست خطا کامیت
继续 之前 上次 为什么 帮我 添加 修复 运行 测试 错误 提交
続き 前回 追加 修正 実行 確認 テスト エラー コミット プッシュ お願い
계속 지난번 추가 수정 실행 확인 테스트 오류 커밋 푸시
"""

# The terms of common words that name no subject. A small history cannot show by counting which words those are.
EVERYDAY = frozenset(terms(_ASKING + _CHORES + _OTHER_LANGUAGES))
_NO_SUBJECT = EVERYDAY | frozenset(terms(_SMALL_TALK))
_SLASH_COMMAND = re.compile(r"^/[\w:-]+(?!\S)")
_NO_WORD = re.compile(r"[\d\W]*|[A-Za-z]|@\S*/")  # A bare number, a single letter, or the mention of a folder.
# The sentence that gives an agent its role. Many sessions begin with the same one.
_ROLE = re.compile(r"\AYou(?: are|'re) (?:an? |the |[\"`*]|[\w-]+,)[^\n]{0,300}?(?:[.!:]\s|\n|\Z)\s*")
_CHARACTERS_READ = 2000
_TITLE_BYTES = 240


class _Assignment(msgspec.Struct):
    """What a title needs of the JSON with which the lead of a team of agents hands out a task."""

    subject: str


def names_a_subject(request: str) -> bool:
    """Whether a request says what it is about, unlike "yes", "/commit", "fix the tests and push" or "!ls"."""
    words = _SLASH_COMMAND.sub("", request[:_CHARACTERS_READ])
    if request.startswith("!") or _NO_WORD.fullmatch(words.strip()):
        return False
    return not _NO_SUBJECT.issuperset(terms(words))


def headline(request: Event) -> str:
    """Return a request in one line, after its speaker unless that is the user."""
    request = replace(request, text=_assigned_subject(request) or _ROLE.sub("", request.text) or request.text)
    words = title_of(request) or opening_of(request) or LOG
    speaker = "Plan" if request.kind == "plan" else speaker_of(request)
    return one_line(words if speaker == USER else f"{speaker}: {words}", _TITLE_BYTES)


def title_turn(turns: Sequence[Turn]) -> Turn:
    """Return the turn that a session is named for: the first whose request names a subject, or else the first."""
    return next((turn for turn in turns if _makes_a_title(turn)), turns[0])


def session_title(turns: Sequence[Turn]) -> str:
    """Return the title that a session has in every list. It is empty if the session has no prose at all.

    A teammate's session is named for the first task that it was assigned, and any other for its `title_turn`. If that
    names no subject, the first commit does; failing that, the first thing said or done.
    """
    events = [event for turn in turns for event in turn.events]
    if not turns[0].is_users and (assignment := next(filter(_assigned_subject, events), None)):
        return headline(assignment)
    if _makes_a_title(turn := title_turn(turns)):
        return headline(turn.events[0])
    commits = [event for event in events if event.kind == "commit"]
    first = next((event for event in [*commits, *events] if event.text and not event.text.startswith('{"')), None)
    if first and first.is_input:
        return headline(first)
    return one_line(opening_of(first), _TITLE_BYTES) if first else ""


def _makes_a_title(turn: Turn) -> bool:
    text = turn.request.text if turn.request else ""
    return not text.startswith('{"') and names_a_subject(_ROLE.sub("", text))


def _assigned_subject(event: Event) -> str:
    if event.kind != "message" or not event.text.startswith('{"'):
        return ""
    assignment = json.part(event.text.partition("\n\n")[0], _Assignment)
    return assignment.subject if assignment else ""
