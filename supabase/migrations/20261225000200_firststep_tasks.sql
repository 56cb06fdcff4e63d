-- Tasks. The table may be the operator's, so these functions assume the names of eight columns and
-- nothing about their types, and they filter on the user even where row-level security would.
-- They run with the caller's rights, and are written in PL/pgSQL so that they tie nothing to the
-- table. Each returns one value, which the API's cap on rows does not cut.
-- JSON arrives as text, because Supabase Lite encodes a jsonb argument twice.
-- Those that touch `tasks` keep `public` on the search path, for the operator's own triggers.

-- Turns an array of `tasks` rows into tasks as clients see them, in the same order.
create or replace function public.firststep_with_details(task_rows jsonb) returns jsonb
language sql stable set search_path = '' as $$
    select coalesce(jsonb_agg(task || coalesce(
        (
            select to_jsonb(d) - 'user_id' - 'row_id' from public.firststep_task_details d
            where d.user_id = (select auth.uid()) and d.row_id = task ->> 'id'
        ),
        jsonb_build_object('id', task ->> 'id')
    ) order by place), '[]')
    from jsonb_array_elements(task_rows) with ordinality as listed (task, place)
$$;

-- The tasks.id, as text, of the caller's task with this id; null if there is none.
create or replace function public.firststep_task_row_id(task_id text) returns text
language plpgsql stable set search_path = public, extensions as $$
#variable_conflict use_variable
declare
    me public.tasks.user_id%type := auth.uid();
    row_key public.tasks.id%type;
    wanted text := coalesce((
        select d.row_id from public.firststep_task_details d
        where d.user_id = auth.uid() and d.id = task_id
    ), task_id);
begin
    begin
        row_key := wanted;
    exception when data_exception then
        return null;
    end;
    return (
        select wanted from public.tasks t
        where t.id = row_key and t.user_id = me and t.id::text = wanted
    );
end $$;

create or replace function public.firststep_get_task(task_id text) returns jsonb
language plpgsql stable set search_path = public, extensions as $$
#variable_conflict use_variable
declare
    me public.tasks.user_id%type := auth.uid();
    row_key public.tasks.id%type := public.firststep_task_row_id(task_id);
begin
    return public.firststep_with_details(jsonb_agg(found_task)) -> 0 from (
        select t.id, t.title, t.status, t.completed_at, t.actual_duration_minutes,
            t.overcame_resistance, t.completion_mood
        from public.tasks t where t.id = row_key and t.user_id = me
    ) found_task;
end $$;

-- Names only the columns that have a value, so that the table's defaults fill the rest.
create or replace function public.firststep_insert_task_row(task jsonb, row_id text) returns text
language plpgsql set search_path = public, extensions as $$
declare
    given jsonb := jsonb_strip_nulls(jsonb_build_object(
        'id', row_id, 'user_id', auth.uid(), 'title', task -> 'title', 'status', task -> 'status',
        'completed_at', task -> 'completed_at',
        'actual_duration_minutes', task -> 'actual_duration_minutes',
        'overcame_resistance', task -> 'overcame_resistance',
        'completion_mood', task -> 'completion_mood'
    ));
begin
    execute format(
        'insert into public.tasks (%1$s)
         select %1$s from jsonb_populate_record(null::public.tasks, $1) returning id::text',
        (select string_agg(quote_ident(name), ', ') from jsonb_object_keys(given) name)
    ) into row_id using given;
    return row_id;
end $$;

-- The row gets the client's id if that is a free UUID and the column can hold one.
create or replace function public.firststep_add_task(task_json text) returns jsonb
language plpgsql set search_path = public, extensions as $$
declare
    task jsonb := task_json::jsonb;
    task_id text := task ->> 'id';
    row_key public.tasks.id%type;
    stored_as text;
begin
    perform pg_advisory_xact_lock(hashtextextended(auth.uid() || task_id, 0));
    if public.firststep_task_row_id(task_id) is not null then
        return public.firststep_get_task(task_id);
    end if;

    begin
        row_key := gen_random_uuid()::text;
    exception when data_exception then
        row_key := null;  -- The table numbers its own rows.
    end;
    if row_key is not null and task_id ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then
        begin
            stored_as := public.firststep_insert_task_row(task, task_id);
        exception when unique_violation then
            stored_as := null;  -- Another user has this id.
        end;
    end if;
    stored_as := coalesce(stored_as, public.firststep_insert_task_row(task, row_key::text));

    -- Details stay behind when another program deletes the row.
    delete from public.firststep_task_details d
    where d.user_id = auth.uid() and (d.id = task_id or d.row_id = stored_as);
    insert into public.firststep_task_details
        (id, row_id, description, start_at, minutes, plan, timezone, created_at)
    select d.id, stored_as, d.description, d.start_at, d.minutes, d.plan, d.timezone,
        coalesce(d.created_at, clock_timestamp())
    from jsonb_populate_record(null::public.firststep_task_details, task) d;
    return public.firststep_get_task(task_id);
end $$;

-- Adds the task, or records its progress unless it is already completed.
create or replace function public.firststep_save_task(task jsonb) returns void
language plpgsql set search_path = public, extensions as $$
#variable_conflict use_variable
declare
    me public.tasks.user_id%type := auth.uid();
    row_key public.tasks.id%type;
    status public.tasks.status%type := task ->> 'status';
    completed_at public.tasks.completed_at%type := task ->> 'completed_at';
    duration public.tasks.actual_duration_minutes%type := task ->> 'actual_duration_minutes';
    overcame public.tasks.overcame_resistance%type := task ->> 'overcame_resistance';
    mood public.tasks.completion_mood%type := task ->> 'completion_mood';
begin
    perform pg_advisory_xact_lock(hashtextextended(auth.uid() || (task ->> 'id'), 0));
    row_key := public.firststep_task_row_id(task ->> 'id');
    if row_key is null then
        perform public.firststep_add_task(task::text);
        return;
    end if;

    -- A null is never written: the operator's column may forbid it.
    update public.tasks t set
        status = status,
        completed_at = coalesce(completed_at, t.completed_at),
        actual_duration_minutes = coalesce(duration, t.actual_duration_minutes),
        overcame_resistance = coalesce(overcame, t.overcame_resistance),
        completion_mood = coalesce(mood, t.completion_mood)
    where t.id = row_key and t.user_id = me and t.status is distinct from 'completed';
    if found then
        insert into public.firststep_task_details (id, row_id, timezone, plan)
        values (task ->> 'id', row_key::text, task ->> 'timezone', task ->> 'plan')
        on conflict (user_id, row_id) do update set timezone = excluded.timezone, plan = excluded.plan;
    elsif public.firststep_get_task(task ->> 'id') ->> 'status' is distinct from 'completed' then
        -- Row-level security skips a row without a word, and a completion would seem stored.
        raise insufficient_privilege using message = 'no policy lets a user update table "tasks"';
    end if;
end $$;

create or replace function public.firststep_delete_task(task_id text) returns jsonb
language plpgsql set search_path = public, extensions as $$
#variable_conflict use_variable
declare
    me public.tasks.user_id%type := auth.uid();
    row_key public.tasks.id%type := public.firststep_task_row_id(task_id);
    known_as text := public.firststep_get_task(task_id) ->> 'id';
    existed boolean;
begin
    delete from public.firststep_sessions s
    where s.user_id = auth.uid() and s.task_id in (task_id, known_as);
    delete from public.tasks t where t.id = row_key and t.user_id = me;
    existed := found;
    if exists (select from public.tasks t where t.id = row_key and t.user_id = me) then
        raise insufficient_privilege using message = 'no policy lets a user delete from table "tasks"';
    end if;
    delete from public.firststep_task_details d
    where d.user_id = auth.uid() and d.id in (task_id, known_as);
    return to_jsonb(existed);
end $$;

-- A row that another program wrote has no time of creation here, so its completion stands in.
create or replace function public.firststep_list_tasks(
    with_status text, page_offset integer, page_limit integer
) returns jsonb
language plpgsql stable set search_path = public, extensions as $$
#variable_conflict use_variable
declare
    me public.tasks.user_id%type := auth.uid();
begin
    return public.firststep_with_details(jsonb_agg(page)) from (
        select t.id, t.title, t.status, t.completed_at, t.actual_duration_minutes,
            t.overcame_resistance, t.completion_mood
        from public.tasks t
        where t.user_id = me and (with_status is null or t.status::text = with_status)
        order by coalesce((
            select d.created_at from public.firststep_task_details d
            where d.user_id = (select auth.uid()) and d.row_id = t.id::text
        ), t.completed_at::timestamptz) desc nulls last, t.id desc
        offset page_offset limit page_limit
    ) page;
end $$;

create or replace function public.firststep_title_totals() returns jsonb
language plpgsql stable set search_path = public, extensions as $$
#variable_conflict use_variable
declare
    me public.tasks.user_id%type := auth.uid();
begin
    return coalesce(jsonb_agg(total), '[]') from (
        select jsonb_build_array(
            coalesce(t.title::text, ''), count(*), trunc(max(t.actual_duration_minutes)::numeric)
        ) as total
        from public.tasks t where t.user_id = me and t.status = 'completed'
        group by coalesce(t.title::text, '')
    ) totals;
end $$;

create or replace function public.firststep_completions(
    titles text[], page_offset integer, page_limit integer
) returns jsonb
language plpgsql stable set search_path = public, extensions as $$
#variable_conflict use_variable
declare
    me public.tasks.user_id%type := auth.uid();
begin
    return public.firststep_with_details(jsonb_agg(page)) from (
        select t.id, t.title, t.status, t.completed_at, t.actual_duration_minutes,
            t.overcame_resistance, t.completion_mood
        from public.tasks t
        where t.user_id = me and t.status = 'completed'
            and (titles is null or coalesce(t.title::text, '') in (select unnest(titles)))
        order by t.completed_at desc nulls last, t.id desc
        offset page_offset limit page_limit
    ) page;
end $$;
