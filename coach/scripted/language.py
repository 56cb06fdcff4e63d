"""Which language to answer in."""

import re

from coach.labeller.lexicon import HAN
from coach.model import Situation
from prompts import Language

_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[a-z][a-z'’]*")
_CHINESE_ENDINGS = ("。", "！", "？")
# In different words or characters. "ok ok ok" and 好的 turn up in anyone's speech.
_SHORTEST_SENTENCE = 3


def reply_language(situation: Situation, words: str) -> Language:
    """That of the user's sentence, or without a clear one, the one spoken so far."""
    # Naming the task is no change of language.
    words = words.casefold().replace(situation.title.casefold(), "")
    characters, latin = set(_HAN.findall(words)), set(_LATIN_WORD.findall(words))
    if len(characters) >= _SHORTEST_SENTENCE and len(characters) > len(latin):
        return "zh"
    if len(latin) >= _SHORTEST_SENTENCE and not characters:
        return "en"
    if not situation.said:
        return situation.language
    last = situation.said[-1]
    if last.endswith(_CHINESE_ENDINGS):
        return "zh"
    return situation.language if _HAN.search(last.replace(situation.title, "")) else "en"
