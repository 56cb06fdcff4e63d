"""The manual says what the product does."""

import asyncio
import json
import re
import sys
from typing import get_args

import pytest

from server.config import Settings
from server.gateway import protocol
from tests.support.manual import example
from tests.support.process import ROOT, environment, firststep
from tests.support.server import JWT_SECRET

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


async def run_python(folder, code, **env):
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, env=environment(folder, **env), stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    assert process.returncode == 0
    return output.decode()


def test_the_schema_is_current():
    assert json.loads(page("protocol.schema.json")) == protocol.json_schema(), "Run `make schema`."


@pytest.mark.parametrize("message", get_args(protocol.ClientMessage | protocol.ServerMessage))
def test_every_message_and_field_is_described(message):
    fields = set(message.model_fields) - {"type"} | {message.model_fields["type"].default}
    assert [name for name in fields if f"`{name}" not in page("protocol.md")] == []


def test_every_setting_is_described():
    names = [
        field.validation_alias or f"FIRSTSTEP_{name.upper()}"
        for name, field in Settings.model_fields.items()
    ]
    assert [n for n in names if isinstance(n, str) and f"`{n}`" not in page("settings.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


async def test_the_python_example_runs(tmp_path, serve):
    code = example("python.md", "asyncio.run").replace("http://127.0.0.1:8000", (await serve()).url)
    tones = [line.split()[0] for line in (await run_python(tmp_path, code)).splitlines()]
    assert tones == ["acknowledge_tiny", "friendly"]


async def test_the_token_and_scenario_examples_work_together(tmp_path, serve):
    server = await serve(FIRSTSTEP_JWT_SECRET=JWT_SECRET)
    code = example("settings.md", "jwt.encode")
    token = (await run_python(tmp_path, code, FIRSTSTEP_JWT_SECRET=JWT_SECRET)).strip()
    (tmp_path / "mine.yaml").write_text(example("scenarios.md", "turns:"))
    arguments = ("scenario", "mine.yaml", "--url", server.url)
    assert (await firststep(tmp_path, *arguments, FIRSTSTEP_TOKEN=token))[0] == 0
