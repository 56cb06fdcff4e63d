"""Every route but the socket's."""

from server.api import (
    account,
    calendar,
    contacts,
    drafts,
    files,
    intents,
    operations,
    page,
    preferences,
    tasks,
)

_MODULES = (
    account,
    calendar,
    contacts,
    drafts,
    files,
    intents,
    operations,
    page,
    preferences,
    tasks,
)

ROUTES = [route for module in _MODULES for route in module.routes]
