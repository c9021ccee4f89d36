"""What `forget` takes, and what it spares."""

import pytest

from recalld.history.erase import Erasure
from recalld.history.ledger import Forget
from recalld.privacy import forgotten


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("Eve", "Eve's review of every event, for Steve", "#'s review of every event, for Steve"),
        ("Eve", "mailEveNow eve_notes.md EVE2 HTTPEve EVERY", "mail#Now #_notes.md #2 HTTP# EVERY"),
        ("Eve", r'"to:\neve" and ?to=%2Feve', r'"to:\n#" and ?to=%2F#'),
        ("Eve Low", "Steve Low, Eve Lowe and eve  low", "Steve Low, Eve Lowe and #"),
        ("aa b", "aaa b aa b", "aaa b #"),
        ("5120", "room 5120, id5120, 51200, 15120, 9c5120fe", "room #, id#, 51200, 15120, 9c5120fe"),
        ("10.0.0.1", "10.0.0.1:80 10.0.0.12 110.0.0.1", "#:80 10.0.0.12 110.0.0.1"),
        ("Ира", "Ира собирает", "# собирает"),
        ("राम", "राम आराम रामायण", "# आराम रामायण"),
        ("Zoë", "Zoe\u0308 and Zoëtrope", "# and Zoëtrope"),
        ("田中", "明日田中さんに", "明日#さんに"),
        ("Eve", "请给Eve写信", "请给#写信"),
        ("민수", "민수에게", "#에게"),
        ("k7qz2xw9fj4p", "xk7qz2xw9fj4pz", "x#z"),
        ("purplemonkeydishwasher", "oldpurplemonkeydishwashers", "old#s"),
    ],
)
def test_later_turns_the_erasure_and_a_merge_take_the_same_places(text, before, after):
    known, after = forgotten.fingerprint(text, b"salt"), after.replace("#", forgotten.MARK)
    assert forgotten.remove(before, [known]) == after
    for erasure in (Erasure(text=text), Erasure([Forget(known)])):
        assert erasure.apply("", before.encode()).decode() == after
