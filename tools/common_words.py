"""Lists the words that programmers commonly use, for `recalld/privacy/common_words.txt`.

Run it as `python tools/common_words.py CORPUS > recalld/privacy/common_words.txt`. CORPUS has a folder for each
project, with its transcripts as `*.jsonl.xz`. A word counts if several projects use it, which keeps out the names and
secrets of any one of them.
"""

import lzma
import re
import sys
from collections import Counter
from pathlib import Path

PROJECTS = 3

_WORD = re.compile(rb"(?<![a-z0-9+])[a-z]{6,24}(?![a-z0-9+])")


def words_of(project: Path) -> set[bytes]:
    found: set[bytes] = set()
    for path in project.glob("*.jsonl.xz"):
        text = re.sub(rb"\\[nt]", b" ", lzma.decompress(path.read_bytes()))
        found.update(_WORD.findall(text.lower()))
    return found


if __name__ == "__main__":
    counts = Counter(word for project in Path(sys.argv[1]).iterdir() if project.is_dir() for word in words_of(project))
    print("\n".join(sorted(word.decode() for word, projects in counts.items() if projects >= PROJECTS)))
