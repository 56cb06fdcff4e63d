import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import pytest

from tests.support.manual import example
from tests.support.process import server_process
from tests.support.server import PATIENCE_SECONDS, eventually
from tests.support.supabase_stack import free_port, program

NGINX_SHELL = """
    daemon off;
    master_process off;
    pid nginx.pid;
    events {}
    http {
        access_log off;
        client_body_temp_path .;
        proxy_temp_path .;
        fastcgi_temp_path .;
        uwsgi_temp_path .;
        scgi_temp_path .;
        include site.conf;
    }"""


class Cluster(NamedTuple):
    url: str
    instances: list

    def holders(self):
        """The instances that have opened a session."""
        return [i for i in self.instances if any(e["event"] == "session_opened" for e in i.log)]


@pytest.fixture
def user(supabase):
    return supabase.sign_up()


@pytest.fixture
async def server(serve, supabase, gemini):
    return await serve(**supabase.env, **gemini.env)


@pytest.fixture
def postgres_returns(supabase):
    """A test that fails while PostgreSQL is stopped must not fail the others."""
    yield
    supabase.start_postgres()


@pytest.fixture
async def cluster(supabase, gemini, tmp_path):
    """Two server processes behind nginx."""
    nginx = program("nginx", "/usr/sbin")
    async with AsyncExitStack() as stack:
        starting = [server_process(tmp_path, **supabase.env, **gemini.env) for _ in range(2)]
        instances = await asyncio.gather(*map(stack.enter_async_context, starting))
        url = await stack.enter_async_context(proxy(nginx, tmp_path, instances))
        yield Cluster(url, instances)


@asynccontextmanager
async def proxy(nginx, folder, instances):
    address = f"127.0.0.1:{free_port()}"
    site = example("deployment.md", "upstream").replace("127.0.0.1:8000;", f"{address};")
    for port, instance in zip((8001, 8002), instances, strict=True):
        site = site.replace(f"127.0.0.1:{port};", instance.url.removeprefix("http://") + ";")
    (folder / "site.conf").write_text(site)
    (folder / "nginx.conf").write_text(NGINX_SHELL)
    arguments = ("-p", folder, "-c", "nginx.conf", "-e", "stderr")
    process = await asyncio.create_subprocess_exec(nginx, *arguments)
    try:
        # It writes this file once it listens.
        await eventually((folder / "nginx.pid").exists)
        yield f"http://{address}"
    finally:
        if process.returncode is None:
            process.terminate()
        await asyncio.wait_for(process.wait(), PATIENCE_SECONDS)
