"""The task behind "reply to this person", which an ordinary session then coaches."""

from collections.abc import Sequence

from coach.desk.prompt import shorten
from coach.desk.records import Contact, Entry, Speaker
from coach.files.references import with_names
from memory.records import Task
from prompts import Language, load


def last_message(history: Sequence[Entry]) -> str:
    return next((entry.text for entry in reversed(history) if entry.speaker is Speaker.CONTACT), "")


def reply_task(contact: Contact, their_message: str, language: Language) -> Task:
    """Files are only named, so that the session does not depend on their still being there."""
    words = load("desk", language)["task"]
    facts = {"goal": contact.goal, "message": their_message}
    lines = [words[key].format(shorten(with_names(fact))) for key, fact in facts.items() if fact]
    title = words["title"].format(with_names(contact.name))
    return Task(title=title, description="\n".join(lines) or None)
