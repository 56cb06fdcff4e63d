"""How a user wants a session run."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from coach.tone import Intensity
from memory.fields import Minutes, Zone
from prompts import Language

Country = Annotated[
    str,
    StringConstraints(pattern=r"^[A-Za-z]{2}$", to_upper=True),
    # The one common mistake, which would cost someone their helpline.
    AfterValidator(lambda code: "GB" if code == "UK" else code),
]


class CheckIns(StrEnum):
    OFF = "off"
    LIGHT = "light"
    FREQUENT = "frequent"


class Options(BaseModel):
    model_config = ConfigDict(frozen=True)

    mode: Literal["text", "voice"] = "text"
    # Without one, the title's language.
    language: Language | None = None
    timezone: Zone = "UTC"
    # Without one, the zone's country.
    country: Country | None = None
    # Without one, the task's own, or 5.
    minutes: Minutes | None = None
    intensity: Intensity = Intensity.FULL
    check_ins: CheckIns = CheckIns.LIGHT
    greet: bool = True
