"""Signing in, staying signed in, and taking or deleting one's data."""

import json
from uuid import uuid4

from playwright.async_api import expect

from tests.support.server import JWT_SECRET, eventually, make_token

SHORTEN_TOKEN = """(access) => {
  const account = JSON.parse(localStorage["firststep.account"]);
  localStorage["firststep.account"] = JSON.stringify({ ...account, access });
}"""


async def with_cors(route):
    """Hosted Supabase's gateway adds this header to Auth's answers. Lite has no gateway."""
    response = await route.fetch()
    await route.fulfill(
        response=response, headers=response.headers | {"access-control-allow-origin": "*"}
    )


async def paste(me, token):
    await me.page.get_by_label(me.label("account.token"), exact=True).fill(token)
    await me.page.keyboard.press("Enter")


async def test_a_pasted_token_signs_in_and_can_be_replaced_in_mid_session(serve, visit, gemini):
    limits = {"FIRSTSTEP_JWT_SECRET": JWT_SECRET, "FIRSTSTEP_MAX_VOICE_MINUTES_PER_DAY": 0}
    me, user = await visit(await serve(**limits, **gemini.env)), str(uuid4())
    me.expected_errors.append("401")
    await paste(me, make_token(secret="another-secret-0123456789abcdef-0123"))
    await expect(me.page.get_by_role("alert")).to_have_text(me.label("errors.unauthorized"))
    await paste(
        me, make_token(user, exp=await me.page.evaluate("Math.floor(Date.now() / 1000) + 50"))
    )
    await me.start("brush teeth")
    await me.press("account.paste")
    await paste(me, renewed := make_token(user))
    await expect(me.notices).to_be_empty()
    await me.press("voice.on")
    await expect(me.notices).to_contain_text(me.label("errors.voice_quota"))
    await me.say("no")
    assert me.messages("auth") == [{"type": "auth", "token": renewed}]


async def test_supabase_sign_up_renewal_export_deletion_and_sign_in(serve, visit, supabase):
    me, email = await visit(await serve(**supabase.env)), f"{uuid4()}@example.com"
    me.expected_errors.append("400")
    await me.page.route(f"{supabase.url}/auth/v1/**", with_cors)

    async def submit(password):
        await me.field("account.email").fill(email)
        await me.page.get_by_label(me.label("account.password")).fill(password)
        await me.page.keyboard.press("Enter")

    await me.press("account.to_sign_up")
    await submit("a long password")
    await expect(me.heading("start.heading")).to_be_visible()
    [(user,)] = supabase.sql(f"select id from auth.users where email = '{email}'")
    soon = await me.page.evaluate("Math.floor(Date.now() / 1000) + 50")
    await me.page.evaluate(SHORTEN_TOKEN, make_token(user, supabase.jwt_secret, exp=soon))
    await me.start("brush teeth")
    await eventually(lambda: me.messages("auth"))
    await me.say("no")
    await expect(me.notices).to_be_empty()

    await me.page.evaluate(SHORTEN_TOKEN, make_token(user, supabase.jwt_secret, exp=soon - 3600))
    await me.page.reload()
    await expect(me.said).to_have_text(["no"])

    await me.follow("session.leave")
    await me.follow("nav.settings")
    exported = json.loads(await me.download(me.button("settings.export")))
    assert [task["title"] for task in exported["tasks"]] == ["brush teeth"]
    await me.press("settings.erase")
    await me.press("common.delete")
    await expect(me.heading("start.heading")).to_be_visible()
    assert supabase.sql(f"select title from tasks where user_id = '{user}'") == []

    await me.follow("nav.settings")
    await me.press("account.sign_out")
    await submit("the wrong password")
    await expect(me.page.get_by_role("alert")).to_have_text(me.label("errors.invalid_credentials"))
    stored = await me.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert "brush" not in stored
    assert email not in stored
    await submit("a long password")
    await expect(me.heading("start.heading")).to_be_visible()
