"""Words from a `<private>` span do not come back in what the model says."""

import unicodedata

import pytest

from recalld.privacy.private import Private

ECHOES = [
    ("Bob has hiv, pin 42 17", "Noted: Bob has HIV, pin 42 17.", ["Bob", "HIV", "42", "17"]),
    ("Will is ill", "So Will is ill.", ["Will", "ill"]),
    ("it was her", "I see, it was her.", ["was her"]),
    ("Anna Berg", "Wrote anna_berg.txt", ["anna", "berg"]),
    ("client Zetaqq", "Made getZetaqqInvoice, zetaqq2024.pdf, oldzetaqq and ZETAQQID.", ["etaqq", "ETAQQ"]),
    ("AcmeCorp, Bob, 4217", "Made getAcmeCorpID, mailBob and pin4217.", ["Acme", "Bob", "4217"]),
    ("José Müller, Łódź", "For Jose Muller, mueller and Lodz.", ["Jose", "ller", "Lodz"]),
    ("Jose Nunez", "For José Núñez.", ["Jos", "ez"]),
    ("Иванов болен", "Напишу Иванову.", ["Иванов"]),
    (unicodedata.normalize("NFD", "Zoë Müller"), "Dear Zoë Müller", ["Zo", "ller"]),
    ("สมหญิงป่วยหนัก", "ทราบว่าสมหญิงไม่สบาย", ["สมหญิง"]),
    ("ສົມພອນເຈັບ", "ຮູ້ວ່າສົມພອນບໍ່ສະບາຍ", ["ສົມພອນ"]),
    ("सीमा को दमा है", "सीमा को दमा है।", ["सीमा", "दमा"]),
    ("கண்ணன் நோய்", "கண்ணனுக்கு நோய்", ["கண்ண", "நோய்"]),
    ("مُحمود مريض", "سأكتب لمحمود", ["محمود"]),
    ("王小明欠钱", "已经通知王小明了", ["王小明"]),
    ("癌", "他得了癌症", ["癌"]),
    ("김민수가 아프다", "김민수에게 알렸습니다", ["김민수"]),
]


@pytest.mark.parametrize(("hidden", "reply", "gone"), ECHOES)
def test_an_echo_is_hidden_in_any_script(hidden, reply, gone):
    private = Private()
    assert private.strip(f"Fix the form <private>{hidden}</private>") == "Fix the form [private]"
    kept = private.strip(f"{reply} Fixed the form.", typed=False)
    assert [word for word in gone if word in kept] == []
    assert kept.endswith(" Fixed the form.")


@pytest.mark.parametrize("name", ["Bob", "सीमा", "สมหญิง", "王小明", "김민수", "محمود"])
def test_a_name_stays_hidden_in_later_turns_and_a_plain_word_does_not(name):
    private = Private()
    private.strip(f"Write it <private>{name} is late</private>")
    private.next_turn()
    assert private.strip(f"{name} , the build is late", typed=False) == "[private] , the build is late"


def test_a_name_is_hidden_though_its_pairs_of_letters_were_said_in_the_open():
    private = Private()
    prompt = "王小姐和小明的表单 <private>王小明</private>"
    private.strip(prompt)
    assert private.strip("好的，王小明", typed=False) == "好的，[private]"


def test_words_that_only_resemble_a_private_one_stay():
    private = Private()
    prompt = "Fix HttpClient <private>client Ann has a thé at 42 Grant Road</private>"
    private.strip(prompt)
    private.next_turn()
    reply = "The planning of HttpClient in a42f is broadly on the announced path"
    assert private.strip(reply, typed=False) == reply
