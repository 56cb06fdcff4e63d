"""What the model is told at the desk."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from coach.desk.prefixes import add_prefix, disarm_prefixes
from coach.desk.records import Contact, Entry, Speaker
from coach.desk.timeline import lines_before, timing
from coach.files.references import with_names
from coach.markers import defuse
from prompts import Language, load

MAX_ENTRY_CHARS = 500
MAX_CONTEXT_CHARS = 2000


class Action(StrEnum):
    ANALYZE = "analyze"
    CHECK = "check"
    POLISH = "polish"

    @property
    def speaker(self) -> Speaker:
        return Speaker.CONTACT if self is Action.ANALYZE else Speaker.ME


@dataclass(frozen=True, slots=True)
class Question:
    action: Action
    contact: Contact
    # What comes before `message`, oldest first.
    history: Sequence[Entry]
    message: Entry
    language: Language
    zone: str
    # The files that the message cites, already quoted.
    material: str = ""


def system_prompt(action: Action, language: Language) -> str:
    words = load("desk", language)
    rules = words["rules"].format_map(words["prefixes"])
    return f"{rules}\n\n{words['actions'][action]}"


def user_prompt(question: Question) -> str:
    headings = load("desk", question.language)["headings"]
    message = question.message.model_copy(update={"text": _inert(question.message.text)})
    *earlier, last = _passages([*context(question.history), message], question)
    sections = (
        _profile(question.contact, question.language),
        disarm_prefixes(question.material),
        "\n".join([headings["history"], *earlier]) if earlier else "",
        f"{headings[question.action]}\n{last}",
    )
    return "\n\n".join(filter(None, sections))


def context(history: Sequence[Entry]) -> list[Entry]:
    """The entries as the model gets them: each shortened, and the oldest dropped to fit."""
    kept = [entry.model_copy(update={"text": shorten(_inert(entry.text))}) for entry in history]
    while sum(len(entry.text) for entry in kept) > MAX_CONTEXT_CHARS:
        del kept[0]
    return kept


def shorten(text: str) -> str:
    return text if len(text) <= MAX_ENTRY_CHARS else text[: MAX_ENTRY_CHARS - 1] + "…"


def _passages(entries: Sequence[Entry], question: Question) -> list[str]:
    passages, previous = [], None
    for entry in entries:
        when = timing(entry.at, previous, question.zone)
        said = f"({when.time}) {add_prefix(entry.text, entry.speaker, question.language)}"
        passages.append("\n".join([*lines_before(when, question.language), said]))
        previous = entry.at
    return passages


def _profile(contact: Contact, language: Language) -> str:
    words = load("desk", language)
    facts = {
        "name": contact.name,
        "notes": contact.notes,
        "goal": contact.goal,
        "sensitive_topics": words["list_separator"].join(contact.sensitive_topics),
    }
    return "\n".join(words["profile"][key] + _inert(fact) for key, fact in facts.items() if fact)


def _inert(text: str) -> str:
    return disarm_prefixes(defuse(with_names(text)))
