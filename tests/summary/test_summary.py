import random

import numpy as np
import pytest

from recalld.summary.passages import passages
from recalld.summary.text import clip
from recalld.summary.textrank import DAMPING, textrank, vector

# A request, a reply of two sentences, a follow-up, and a reply that names what is left.
SESSIONS = {
    "Russian": [
        "Добавь кэширование в поиск товаров",
        "Поиск тормозил, потому что каждый запрос читал весь каталог.",
        "Результаты поиска теперь хранятся в кэше десять минут.",
        "Покажи долю попаданий",
        "Осталось сбрасывать кэш при смене цены товара.",
    ],
    "Persian": [
        "به جستجوی محصولات حافظه نهان اضافه کن",
        "جستجو کند بود چون هر درخواست کل فهرست محصولات را می‌خواند.",
        "نتایج جستجو اکنون ده دقیقه در حافظه نهان می‌مانند.",
        "نرخ برخورد را نشان بده",
        "قدم بعدی پاک کردن حافظه هنگام تغییر قیمت است.",
    ],
    "Chinese": [
        "给商品搜索添加缓存",
        "搜索很慢，因为每次请求都会读取整个商品目录。",
        "搜索结果现在会在缓存里保存十分钟。",
        "显示命中率",
        "下一步是在价格变化时清空缓存。",
    ],
    "Japanese": [
        "商品検索にキャッシュを追加して",
        "毎回カタログ全体を読み込んでいたため、商品検索が低速でした。",
        "検索結果は十分間キャッシュに保存されます。",
        "ヒット率を見せて",
        "次のステップは価格変更時のキャッシュ削除です。",
    ],
    "Korean": [
        "상품 검색에 캐시를 추가해줘",
        "요청마다 전체 카탈로그를 읽었기 때문에 검색이 느렸습니다.",
        "검색 결과는 십 분 동안 캐시에 저장됩니다.",
        "적중률을 보여줘",
        "다음 단계는 가격이 바뀔 때 캐시를 비우는 것입니다.",
    ],
}


@pytest.mark.parametrize("language", SESSIONS)
def test_every_script_gets_real_sentences(project, language):
    goal, cause, result, follow_up, step = SESSIONS[language]
    gap = "" if cause.endswith("。") else " "
    project.session().user(goal).edit("search.py").reply(cause + gap + result).user(follow_up).edit("search.py").reply(
        step
    )
    text = project.text()
    assert text["Goal"].strip() == f"«{goal}»"
    assert text["Summary"].strip() == f"- {cause} {result}"
    assert text["Next steps"].strip() == f"- {step}"


def test_the_summary_is_in_order_without_repeats_or_narration(project):
    session = project.session().user("Rework the shipping rates")
    facts = [
        "Letters under twenty grams travel at the flat postal rate.",
        "Pallets are priced by floor space in the lorry.",
        "Islands carry a ferry surcharge during winter months.",
    ]
    for fact in [*facts, facts[0]]:
        session.reply("Let me look at the tariff tables first.").read("rates.py").reply(f"Great! {fact}").user("next")
    for _ in range(3):
        session.edit("rates.py").reply("Done.").user("next")
    assert project.text()["Summary"].strip() == "\n".join(f"- {fact}" for fact in [*facts[1:], facts[0]])
    assert project.text(sentences=2)["Summary"].count("- ") == 2
    assert not project.text(max_input_chars=10)["Summary"]


def test_passages_keep_what_they_need_to_stand_alone():
    reply = (
        "**`src/shop/cart.py`**:\n- Globs such as `**/*.py` are **ignored**\n\n"
        "The lock moved. It guards the totals now. Retries stay.\n\n"
        "| Rate | Price |\n|---|---|\n| Letter | 1 |\n\n```\n" + "print()\n" * 9 + "```"
    )
    assert [(passage.lead, passage.text) for passage in passages(reply)[1:]] == [
        ("`cart.py`", "Globs such as `**/*.py` are ignored"),
        ("", "The lock moved. It guards the totals now."),
        ("", "Retries stay."),
        ("[Rate | Price]", "Letter | 1"),
    ]


def test_a_cut_falls_between_words():
    assert clip("Parcels travel overnight to the northern depot", 30) == "Parcels travel overnight…"
    assert clip("Run `make release notes` afterwards", 22) == "Run make release…"
    assert clip("検索結果はキャッシュに保存されます", 27) == "検索結果は…"


@pytest.mark.parametrize("seed", range(20))
def test_textrank_equals_the_dense_one(seed):
    rng = random.Random(seed)
    vocabulary = [f"w{number}" for number in range(rng.randint(1, 200))]
    sentences = [rng.choices(vocabulary, k=rng.randint(0, 9)) for _ in range(rng.randint(1, 60))]
    restart = np.array([rng.random() + 0.01 for _ in sentences])

    counts = np.array([[sentence.count(word) for word in vocabulary] for sentence in sentences], dtype=float)
    rows = counts * (np.log((1 + len(sentences)) / (1 + (counts > 0).sum(axis=0))) + 1)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    similarity = rows @ rows.T
    np.fill_diagonal(similarity, 0)
    start = restart / restart.sum()
    walk = np.array([row / row.sum() if row.any() else start for row in similarity])
    dense = np.linalg.solve(np.eye(len(sentences)) - DAMPING * walk.T, (1 - DAMPING) * start)

    assert textrank([vector(sentence) for sentence in sentences], restart) == pytest.approx(dense, abs=1e-6)


@pytest.mark.parametrize(
    "state",
    [
        "The lock file for the courier client just needs to be committed.",
        "The courier quote crashes on parcels without a declared weight.",
        "The courier client currently polls the depot every second.",
    ],
)
def test_a_passing_state_goes_once_overtaken(project, state):
    session = project.session().user("Add the courier client").edit("courier.py").reply(state)
    assert state in project.text()
    session.user("carry on").edit("depot.py").bash("git commit -m x", "[main 1a2b3c4] Add couriers").reply("All in.")
    assert state not in project.text()


def test_a_sentence_never_comes_without_what_it_leans_on(project):
    session = project.session().user("Rework the shipping rates").edit("rates.py")
    session.reply("Rates:\n\n```\n" + "rate()\n" * 9 + "```\n\nThat is why heavy pallets travel by night freight.")
    project.busywork(1)
    assert "heavy pallets" not in project.text()


def test_a_long_list_takes_a_line_for_each_item(project):
    items = [f"Zone z{n} is priced by p{n} pallet space, q{n} ferry dues and r{n} winter tolls" for n in range(12)]
    session = project.session().user("Rework the shipping rates").edit("rates.py")
    session.reply("The new tariff zones:\n" + "\n".join(f"- {item}" for item in items))
    session.user("Round the prices up").edit("prices.py").reply("Prices are rounded up to whole euros.")
    assert "- The new tariff zones:\n" + "".join(f"  - {item}\n" for item in items) in project.text()
