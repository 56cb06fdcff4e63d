"""A user's right to take everything, and to delete everything."""

import asyncio

from aiohttp import web

from memory.records import utc_now
from server.api.requests import STORE, USER, reply

routes = web.RouteTableDef()

EXPORT_VERSION = 1


@routes.get("/v1/export")
async def export(request: web.Request) -> web.Response:
    about = {"version": EXPORT_VERSION, "user_id": request[USER].id, "exported_at": utc_now()}
    response = await asyncio.to_thread(reply, about | await request[STORE].export())
    response.headers["Content-Disposition"] = 'attachment; filename="firststep.json"'
    return response


@routes.delete("/v1/me")
async def erase(request: web.Request) -> web.Response:
    await request[STORE].erase()
    return web.Response(status=204)
