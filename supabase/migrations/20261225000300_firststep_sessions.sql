-- Sessions. Any instance may take one over; from then on the older connection can write nothing.

-- One transaction. False, with nothing saved, if the session was claimed since or deleted.
create or replace function public.firststep_save_session(change_json text, revision bigint)
returns jsonb
language plpgsql set search_path = '' as $$
declare
    change jsonb := change_json::jsonb;
    session_key text := change ->> 'session_id';
    this_epoch integer := change ->> 'epoch';
    this_revision bigint := revision;
begin
    if (change ->> 'is_new')::boolean then
        insert into public.firststep_sessions (id, task_id, epoch, state)
        values (session_key, change ->> 'task_id', this_epoch, change -> 'state')
        on conflict do nothing;
    end if;
    perform from public.firststep_sessions s
    where s.user_id = auth.uid() and s.id = session_key and s.epoch = this_epoch for update;
    if not found then
        return 'false';
    end if;

    -- A request that the server gave up on may still arrive, after the one that replaced it.
    update public.firststep_sessions s set
        state = change -> 'state',
        revision = this_revision,
        open_until = now() + (change ->> 'lease_seconds')::integer * interval '1 second'
    where s.user_id = auth.uid() and s.id = session_key and s.revision <= this_revision;

    if change ->> 'task' is not null then
        perform public.firststep_save_task(change -> 'task');
    end if;

    insert into public.firststep_messages
        (session_id, turn, role, text, at, client_id, signal, tone, resist_count)
    select session_key, m.turn, m.role, m.text, m.at, m.client_id, m.signal, m.tone, m.resist_count
    from jsonb_populate_recordset(null::public.firststep_messages, change -> 'messages') m
    on conflict do nothing;

    insert into public.firststep_starts (session_id, turn, tone, seconds, at)
    select session_key, s.turn, s.tone, s.seconds, s.at
    from jsonb_populate_recordset(null::public.firststep_starts, change -> 'starts') s
    on conflict do nothing;

    if (change ->> 'voice_seconds')::integer > 0 then
        insert into public.firststep_voice_usage (session_id, epoch, seconds)
        values (session_key, this_epoch, (change ->> 'voice_seconds')::integer)
        on conflict (user_id, session_id, epoch) do update set seconds = excluded.seconds;
    end if;
    return 'true';
end $$;

-- The update waits for a save that is under way, so the messages read after it include that save's.
create or replace function public.firststep_claim_session(session_id text, messages integer)
returns jsonb
language plpgsql set search_path = '' as $$
#variable_conflict use_variable
declare
    claimed jsonb;
begin
    update public.firststep_sessions s set epoch = s.epoch + 1, revision = 0
    where s.user_id = auth.uid() and s.id = session_id
    returning jsonb_build_object('epoch', s.epoch, 'state', s.state) into claimed;

    return claimed || jsonb_build_object(
        'messages', coalesce(jsonb_agg(latest order by latest.turn, latest.role desc), '[]')
    ) from (
        select * from public.firststep_messages m
        where m.user_id = auth.uid() and m.session_id = session_id
        order by m.turn desc, m.role limit messages
    ) latest;
end $$;

create or replace function public.firststep_list_starts(page_limit integer) returns jsonb
language sql stable set search_path = '' as $$
    select coalesce(jsonb_agg(latest order by latest.at desc), '[]') from (
        select turn, tone, seconds, at from public.firststep_starts
        where user_id = auth.uid() order by at desc limit page_limit
    ) latest
$$;

create or replace function public.firststep_activity(except_session_id text) returns jsonb
language sql stable set search_path = '' as $$
    select jsonb_build_object(
        'open_sessions', (
            select count(*) from public.firststep_sessions
            where user_id = auth.uid() and id <> except_session_id and open_until > now()
        ),
        'voice_seconds_today', (
            select coalesce(sum(seconds), 0) from public.firststep_voice_usage
            where user_id = auth.uid() and day = (now() at time zone 'utc')::date
        )
    )
$$;
