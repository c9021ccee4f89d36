"""Lists the common words that name no subject. A small history cannot show by counting which they are."""

from recalld.text.terms import terms

PROMPT_READ = 2000  # Characters of a first prompt that count.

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

EVERYDAY = frozenset(terms(_ASKING + _CHORES + _OTHER_LANGUAGES))

# Greetings, and answers to "shall we resume?".
_SMALL_TALK = """
hi hello hey good morning afternoon evening thanks thank yes yeah yep sure ok okay no nope please resume continue carry
proceed go ahead pick left off last time session fresh start again today lets привет здравствуй да нет давай продолжай
продолжим пожалуйста سلام بله ادامه بده 你好 继续 好的 こんにちは はい 続けて お願いします 안녕하세요 계속 계속해줘
"""
_NO_SUBJECT = frozenset(terms(_SMALL_TALK))
_STEERING = _NO_SUBJECT | EVERYDAY


def names_a_subject(prompt: str) -> bool:
    """Whether the prompt is more than a greeting or an answer to "shall we resume?"."""
    return not _NO_SUBJECT.issuperset(terms(prompt[:PROMPT_READ]))


def only_steers(prompt: str) -> bool:
    """Whether the prompt is an assent or a chore, such as "yes" or "/commit", which serves the request before it."""
    return len(prompt) < 80 and _STEERING.issuperset(terms(prompt))
