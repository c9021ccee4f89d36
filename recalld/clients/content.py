"""Reads the text of a record's field that msgspec has left undecoded."""

import msgspec

from recalld.text.json import decode, part

NULL = msgspec.Raw(b"null")  # The default of such a field.
STRING = msgspec.json.Decoder(str)


class Text(msgspec.Struct, gc=False):
    text: str = ""


def text_of(*fields: msgspec.Raw) -> str:
    """Return the text of the first of these fields that is a string or a list of text parts."""
    for field in fields:
        if (first := memoryview(field)[0]) == ord('"'):
            return decode(STRING, field)
        if first == ord("["):
            return "\n".join(each.text for each in part(field, list[Text]) or () if each.text)
    return ""
