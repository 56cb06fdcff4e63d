"""The tone log: each step as an event, and as a line that a tester can read."""

from coach.notices import LogLine
from coach.tone import Tone
from prompts import Language, load


def tone_label(tone: Tone, language: Language) -> str:
    return str(load("tone_log", language)["tones"][tone])


def log_line(event: str, language: Language, **fields: str | int | bool | None) -> LogLine:
    def spell(value: object) -> object:
        if isinstance(value, Tone):
            return tone_label(value, language)
        return str(value).lower() if isinstance(value, bool) else value

    template = load("tone_log", language)["lines"][event]
    line = template.format_map({name: spell(value) for name, value in fields.items()})
    return LogLine(event=event, line=line, fields=fields)
