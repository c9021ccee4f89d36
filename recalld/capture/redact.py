"""Remove secrets from text before it is stored."""

import re

MARK = "[redacted]"
_SECRET = re.compile(
    r"\b(sk-ant-|gh[pousr]_|AKIA|xox[bp]-)[\w-]{16,}"
    r"|((?i:password|secret|token|api_key)=)[^\s\[$]{6,}"
)


def redact(text: str) -> str:
    """Return the text with each secret value replaced by ``[redacted]``."""
    return _SECRET.sub(lambda match: (match[2] or "") + MARK, text)
