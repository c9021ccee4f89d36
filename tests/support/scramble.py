"""Damages JSON records at random, for showing that no record stops a parser."""

import json

_ODD_VALUES = (None, True, False, 0, -1, 2**70, 1.5, "", " ", "x", "\0", "\ud83d", "é😀\n", [], [None], ["x", [1]], {})


def scrambled(line, chance):
    """Return a line of JSON with about one value in twelve replaced. `chance` is a `random.Random`."""

    def scramble(value):
        if chance.randrange(12) == 0:
            return chance.choice(_ODD_VALUES)
        if isinstance(value, dict):
            return {key: scramble(item) for key, item in value.items()}
        return [scramble(item) for item in value] if isinstance(value, list) else value

    return json.dumps(scramble(json.loads(line))).encode()
