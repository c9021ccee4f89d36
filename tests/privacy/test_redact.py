"""What `redact` promises beyond single samples: only the value goes, keys go whole, and any text is taken."""

import base64
import json
import random
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recalld.privacy.redact import redact

RNG = random.Random(0)
VALUE = "x7" + base64.b32encode(RNG.randbytes(10)).decode() + "q"
BODY = base64.b64encode(RNG.randbytes(394)).decode()


@pytest.mark.parametrize(
    "template",
    [
        "A=1\nDB_PASSWORD=§\nB=2",
        '{"password": "§", "user": "anna"}',
        r'curl -d "{\"token\": \"§\"}" localhost',
        "connect(password='§', port=1)",
        "Server=db;Password=§;Encrypt=True",
        "https://example.com/?token=§&page=2",
        "postgres://app:§@db:5432/shop",
        "Authorization: Bearer §",
        "Cookie: theme=dark; sid=§; lang=en",
        "<password>§</password>",
        "mysql -u root -p§ shop",
        "docker login \\\n  -u ci \\\n  -p § \\\n  example.com",
        "db:5432:shop:app:§",
        "machine example.com login ci password §",
        "CREATE USER a IDENTIFIED BY '§';",
        "| user | password |\n|---|---|\n| a | § |\n| b | § |",
        "The password is `§`. Try it.",
        "İ😀\ud800 пароль: §, проверь",
        "密码是§，谢谢",
    ],
)
def test_only_the_value_is_replaced(template):
    assert redact(template.replace("§", VALUE)) == template.replace("§", "[redacted]")


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("log in as qa / § on staging", "harbour2031"),
        ("page.fill('#password', '§')", "harbour2031"),
        ("open(vault, '§')", "Harbour31!"),
        ("relay@example.com:§", "Harbour31"),
        ("رمز عبور § است", "harbour31"),
        ('the passphrase is "§"', "green ladder moon"),
        ("my 2FA seed is §", VALUE[2:-1]),
        ("card §, cvv 1", "4012 8888 1234 5678"),
    ],
)
def test_a_value_that_a_person_chose_or_copied_is_replaced(template, value):
    assert redact(template.replace("§", value)) == template.replace("§", "[redacted]")


@pytest.mark.parametrize("template", ["TOKEN=§ run", 'password: "§" # x', "my API key is § ok"])
def test_a_long_value_goes_whole(template):
    assert redact(template.replace("§", VALUE * 200)) == template.replace("§", "[redacted]")


def armour(label):
    return "\n".join([f"-----BEGIN {label}-----", *textwrap.wrap(BODY, 64), f"-----END {label}-----"])


@pytest.mark.parametrize(
    "change",
    [
        str,
        json.dumps,
        lambda key: json.dumps(json.dumps(key)),
        lambda key: key.replace("\n", "\r\n"),
        lambda key: key.replace("\n", " "),
        lambda key: key.replace("\n", '\\n" +\n  "'),
        lambda key: textwrap.indent(key, "> "),
        lambda key: "\n".join(f"{number:6}\t{line}" for number, line in enumerate(key.splitlines())),
        lambda key: key[:300] + "…",
        lambda key: key[-300:],
        lambda key: json.dumps(key[-300:]),
    ],
)
def test_a_private_key_goes_however_it_is_pasted(change):
    output = redact(f"Here: {change(armour('EC PRIVATE' + ' KEY'))}\n\nWhy does it fail?")
    assert not [at for at in range(len(BODY) - 7) if BODY[at : at + 8] in output]
    assert output.endswith("\n\nWhy does it fail?")


@pytest.mark.parametrize("label", ["PUBLIC KEY", "CERTIFICATE"])
def test_public_armour_stays(label):
    assert redact(armour(label)) == armour(label)


PIECES = ["password", "token", "key", " is ", "=", ": ", '"', "'", "\\", "\n", "://", "@", "|", ",", "пароль", VALUE]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_text_only_loses_parts_and_settles(text):
    output = redact(text)
    assert re.fullmatch(".+".join(map(re.escape, output.split("[redacted]"))), text, re.DOTALL)
    assert redact(output) == output


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "A1",
        " ",
        "-",
        "TOKEN",
        "eyJ-",
        "://a:",
        "curl ",
        "-b ",
        "$2b$",
        "\\",
        "키",
        "a!",
        "word12 ",
        "://hook/",
        "a$",
        "Word12!",
        "wallet ",
        "seed AB3D ",
        "password is ",
        "4123 ",
    ],
)
def test_a_secret_is_found_after_a_long_near_miss(unit):
    """A pattern that took quadratic time would keep this from ending."""
    filler = "htpasswd @ " + unit * (200_000 // len(unit))
    assert redact(f"{filler}\nPASSWORD={VALUE}").endswith("\nPASSWORD=[redacted]")
