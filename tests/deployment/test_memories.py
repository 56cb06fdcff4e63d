"""Rows in PostgreSQL become the coach's memories."""

from tests.support.gemini.text import texts_of
from tests.support.manual import example


async def second_instruction(server, gemini, user, title):
    async with server.session(title, token=user.token) as socket:
        await socket.say("no")
        await socket.say("not now")
    return texts_of(gemini.text.requests[-1])[-1]


async def test_an_inserted_row_is_in_the_next_sessions_second_instruction(
    supabase, server, gemini, user
):
    before = await second_instruction(server, gemini, user, "刷牙")
    supabase.sql(example("deployment.md", "INSERT").replace("<user id>", user.id))
    after = await second_instruction(server, gemini, user, "刷牙")

    header = "[TONE_INSTRUCTION] resist_count=2 tone=curious_memory has_success_memory="
    assert before.startswith(header + "false\n")
    assert after.startswith(header + "true\n")
    assert "brush teeth" in after
    assert "brush teeth" not in before


async def test_a_completed_session_is_the_next_ones_memory(supabase, server, gemini, user):
    async with server.session("brush teeth", token=user.token) as socket:
        await socket.say("no")
        await socket.send("complete", mood="proud")
        assert (await socket.until("ended"))["reason"] == "completed"

    columns = "id, status, overcame_resistance, completion_mood"
    rows = supabase.sql(f"select {columns} from tasks where user_id = '{user.id}'")
    assert rows == [(socket.ready["task_id"], "completed", "t", "proud")]
    assert "has_success_memory=true" in await second_instruction(server, gemini, user, "刷牙")


async def test_2500_completions_give_exact_totals(supabase, server, user):
    """One a day, under 1,250 titles. The longest is the oldest, well past the API's cap on rows."""
    supabase.sql(f"""
        insert into tasks (user_id, title, status, completed_at, actual_duration_minutes)
        select '{user.id}', 'brush teeth ' || n % 1250, 'completed',
            now() - n * interval '24 hours', case n when 2499 then 90 else 3 end
        from generate_series(0, 2499) n;
        insert into tasks (user_id, title, status, completed_at, actual_duration_minutes)
        values ('{user.id}', 'run', 'completed', now(), 200),
            ('{user.id}', 'brush teeth', 'pending', null, 300);""")
    assert len(supabase.rest(user, "GET", "tasks").json()) == 1000

    _, memory = await server.call("GET", "/v1/memory?title=brush+teeth", token=user.token)
    assert memory["total_completions"] == memory["current_streak"] == 2500
    assert (memory["personal_best"], memory["last_duration"]) == (90, 3)
    _, progress = await server.call("GET", "/v1/progress", token=user.token)
    assert (progress["total_completions"], progress["longest_streak"]) == (2501, 2500)
