"""A reply without its Markdown, LaTeX, HTML and JSON punctuation.

Square brackets stay, since they single out an answer. Each pattern here takes linear time.
"""

import re

_CHARACTERS = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms
    | dict.fromkeys("\t\xa0\u2009\u202f\u3000§", " ")
    | dict.fromkeys("\u200b\ufeff\ufe0f✅👉", "")
    | dict.fromkeys("−–‐‑", "-")
    | dict.fromkeys("“”„«»", '"')
    | {"’": "'", "‘": "'", "—": " - ", "…": "... ", "。": ". ", "【": "[", "】": "]", "\r": "\n"}
)
_BOXED = re.compile(r"\\(?:boxed|fbox) ?\{((?:[^{}\n]|\{[^{}\n]{0,80}+\}){0,120}+)\}")
_ANSWER_TAG = re.compile(r"<(?:final_)?(?:answer|choice|decision)>", re.IGNORECASE)
_JSON_KEY = re.compile(r"""[{,]\s{0,20}+(?=["'][\w ]{1,40}+["'] ?:)""")
_REWRITES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"</(?:final_)?(?i:answer|choice|decision)>|<br ?/?>|</?p>|```[a-z]{0,10}+", "\n"),
        (r"<\|\w{1,30}+\|>|</?(?:s|b|i|u|em|strong|code|end_of_turn)>", ""),
        (r"\\[dt]?frac ?\{(\w{1,20}+)\} ?\{(\w{1,20}+)\}", r"\1/\2"),
        (r"\\(?:times|cdot)|(?<=\d) ?\* ?(?=\d)", " × "),
        (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm|it)|displaystyle|[()\[\],;!])|\\(?=[$%])", ""),
        (r"""[*`"{}$€£¥]|(?<!\w)'|'(?!\w)""", ""),
        (r"(?<=: )[~≈+] ?(?=\d)", ""),
        (r"[ _]{2,}+|_", " "),
        (r"^ ?(?:(?:#{1,6}+|[>•+-]) ){0,3}+", ""),
        (r"(?<=[\[(]) | (?=[\])])| $", ""),
    )
]
_FIRST_ITEM = re.compile(r"^1[.)] \S", re.MULTILINE)
_ITEM = re.compile(r"^\d{1,2}[.)] (?=\S)", re.MULTILINE)


def _unboxed(line: str) -> str:
    line, boxes = _BOXED.subn(r"[\1]", line)
    return f"Answer: {line}" if boxes else line


def plain(text: str) -> str:
    """The words of a reply. A box or an answer tag becomes `Answer:`, and each JSON key starts a line."""
    if not text.isascii() or "\r" in text or "\t" in text:
        text = text.translate(_CHARACTERS)
    if "box" in text:
        text = "\n".join(map(_unboxed, text.split("\n")))
    text, keys = _JSON_KEY.subn("\n", _ANSWER_TAG.sub("\nAnswer: ", text))
    if keys:
        text = text.replace("}", "\n")
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _ITEM.sub("", text) if _FIRST_ITEM.search(text) else text
