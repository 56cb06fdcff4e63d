"""A signed-in user of a real server, on either store."""

from dataclasses import dataclass

import aiohttp

from tests.support.server import JWT_SECRET, Server, make_token


@dataclass
class Account:
    server: Server
    token: str | None = None

    async def call(self, method, path, **request):
        return await self.server.call(method, path, token=self.token, **request)

    async def ok(self, method, path, **body):
        status, answer = await self.call(method, path, json=body or None)
        assert status < 300, answer
        return answer

    async def upload(self, name, content):
        form = aiohttp.FormData()
        form.add_field(
            "file", content.encode() if isinstance(content, str) else content, filename=name
        )
        return await self.call("POST", "/v1/files", data=form)

    async def cite(self, name, content):
        """Upload a file, and return its placeholder."""
        status, file = await self.upload(name, content)
        assert status == 201, file
        return file["placeholder"]

    def session(self, **fields):
        return self.server.session(token=self.token, **fields)


async def two_accounts(serve, project, **env):
    """`project` is the fixture: a Supabase project, or None for SQLite."""
    if project:
        if secret := getattr(project, "jwt_secret", None):
            env["SUPABASE_JWT_SECRET"] = secret
        server = await serve(SUPABASE_URL=project.url, SUPABASE_KEY=project.key, **env)
        return [Account(server, project.sign_up().token) for _ in range(2)]
    server = await serve(FIRSTSTEP_JWT_SECRET=JWT_SECRET, **env)
    return [Account(server, make_token()) for _ in range(2)]


def code_of(response):
    status, body = response
    return status, body["error"]["code"]
