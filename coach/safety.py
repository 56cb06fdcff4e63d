"""The fixed safety messages, and the helplines in them."""

from functools import cache
from importlib.resources import files
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from coach.notices import Helpline, Safety
from coach.signals import SafetyKind
from prompts import Language, load


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _Line(_Table):
    phone: str
    name: dict[Language, str] = Field(min_length=1)

    def named_in(self, language: Language) -> Helpline:
        name = self.name.get(language) or next(iter(self.name.values()))
        return Helpline(name=name, phone=self.phone)


class _Country(_Table):
    emergency: tuple[str, ...] = ()
    lines: tuple[_Line, ...] = ()


class Helplines(_Table):
    countries: dict[str, _Country]
    likely: dict[Language, tuple[str, ...]] = {}

    @classmethod
    def shipped(cls) -> Self:
        return cls.model_validate(load("helplines"))

    def lines(self, country: str | None, language: Language) -> list[Helpline]:
        codes = (country,) if country else self.likely.get(language, ())
        found = (self.countries[code] for code in codes if code in self.countries)
        return [line.named_in(language) for entry in found for line in entry.lines]

    def emergency(self, country: str | None, language: Language) -> tuple[str, ...]:
        """A guess is good enough only where a language has a single likely country."""
        codes = (country,) if country else self.likely.get(language, ())
        known = len(codes) == 1 and codes[0] in self.countries
        return self.countries[codes[0]].emergency if known else ()


def country_of(zone: str) -> str | None:
    return _countries_by_zone().get(zone)


@cache
def _countries_by_zone() -> dict[str, str]:
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    old_names = dict.fromkeys(("PRC", "Asia/Chongqing", "Asia/Harbin"), "CN")
    return {row[2]: row[0] for row in rows} | old_names


def safety_notice(
    kind: SafetyKind,
    language: Language,
    country: str | None,
    helplines: Helplines,
    *,
    urgent: bool = False,
    turn: int = 0,
) -> Safety:
    words = load("safety", language)
    phones = helplines.emergency(country, language)
    emergency = [Helpline(name=words["emergency"], phone=phone) for phone in phones]
    emergency = emergency or [Helpline(name=words["local_emergency"])]
    numbers = words["or"].join(
        phones if country and phones else (*phones, words["local_emergency"])
    )

    resources: list[Helpline] = []
    if kind is SafetyKind.CRISIS:
        lines = helplines.lines(country, language)
        named = words["or"].join(words["line"].format_map(dict(line)) for line in lines)
        advice = [words["call"].format(lines=named)] if lines else []
        advice.insert(0 if urgent else 1, words["in_danger"].format(numbers=numbers))
        text, resources = (
            words["crisis"].format(help=words["space"].join(advice)),
            lines + emergency,
        )
    elif kind is SafetyKind.UNWELL and urgent:
        text, resources = words["urgent"].format(numbers=numbers), emergency
    else:
        text = words[kind]
    return Safety(turn=turn, kind=kind, text=text, resources=tuple(resources))
