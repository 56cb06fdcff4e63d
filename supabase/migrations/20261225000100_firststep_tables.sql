-- Firststep's tables. The server acts as the signed-in user, so whatever it may do here, that user
-- may also do through the REST API. Every key therefore begins with user_id: nobody can take, or
-- point at, an id of someone else's.

-- A project that already has `tasks` keeps it exactly as it is.
do $$
begin
    if to_regclass('public.tasks') is not null then
        return;
    end if;

    create table public.tasks (
        id uuid primary key default gen_random_uuid(),
        user_id uuid not null default auth.uid(),
        title text,
        status text default 'pending'
            check (status in ('pending', 'in_progress', 'completed', 'archived')),
        completed_at timestamptz,
        actual_duration_minutes integer,
        overcame_resistance boolean,
        completion_mood text check (completion_mood in ('proud', 'relieved', 'satisfied', 'neutral'))
    );
    create index firststep_tasks_by_completion
        on public.tasks (user_id, status, completed_at desc nulls last, id desc);

    alter table public.tasks enable row level security;
    create policy own_rows on public.tasks to authenticated using (user_id = (select auth.uid()));
    revoke all on public.tasks from public, anon, authenticated, service_role;
    grant select, insert, update, delete on public.tasks to authenticated, service_role;
end $$;

-- What Firststep knows about a task beyond the columns of `tasks`. `id` is the name that clients
-- use and `row_id` is tasks.id as text. A foreign key would add triggers to the operator's table.
create table if not exists public.firststep_task_details (
    user_id uuid not null default auth.uid(),
    id text not null,
    row_id text not null,
    description text,
    start_at timestamptz,
    minutes integer,
    plan text,
    timezone text,
    created_at timestamptz,
    primary key (user_id, id),
    unique (user_id, row_id)
);

-- `epoch` numbers a session's connections, and `revision` orders the saves of one connection.
create table if not exists public.firststep_sessions (
    user_id uuid not null default auth.uid(),
    id text not null,
    task_id text not null,
    epoch integer not null,
    revision bigint not null default 0,
    state jsonb not null,
    open_until timestamptz not null default now(),
    primary key (user_id, id)
);

create table if not exists public.firststep_messages (
    user_id uuid not null default auth.uid(),
    session_id text not null,
    turn integer not null,
    role text not null check (role in ('user', 'coach')),
    text text not null,
    at timestamptz not null,
    client_id text,
    signal text not null,
    tone text not null,
    resist_count integer not null,
    primary key (user_id, session_id, turn, role),
    foreign key (user_id, session_id) references public.firststep_sessions on delete cascade
);

create table if not exists public.firststep_starts (
    user_id uuid not null default auth.uid(),
    session_id text not null,
    turn integer not null,
    tone text not null,
    seconds double precision not null,
    at timestamptz not null,
    primary key (user_id, session_id, turn),
    foreign key (user_id, session_id) references public.firststep_sessions on delete cascade
);

-- One row for each connection. It outlives its session, so that deleting one refunds nothing.
create table if not exists public.firststep_voice_usage (
    user_id uuid not null default auth.uid(),
    session_id text not null,
    epoch integer not null,
    day date not null,
    seconds integer not null check (seconds >= 0),
    primary key (user_id, session_id, epoch)
);
create index if not exists firststep_voice_usage_by_day
    on public.firststep_voice_usage (user_id, day);

create table if not exists public.firststep_documents (
    user_id uuid not null default auth.uid(),
    id text not null,
    position bigint generated always as identity,
    kind text not null,
    parent_id text,
    version integer not null,
    body jsonb not null,
    primary key (user_id, id),
    foreign key (user_id, parent_id) references public.firststep_documents on delete cascade
);
create index if not exists firststep_documents_by_parent
    on public.firststep_documents (user_id, parent_id, kind, position);

-- Some projects grant everything on a new table and others nothing, so start from nothing.
do $$
declare
    name text;
begin
    foreach name in array array[
        'firststep_task_details', 'firststep_sessions', 'firststep_messages', 'firststep_starts',
        'firststep_voice_usage', 'firststep_documents'
    ] loop
        execute format($sql$
            alter table public.%1$I enable row level security;
            drop policy if exists own_rows on public.%1$I;
            create policy own_rows on public.%1$I to authenticated
                using (user_id = (select auth.uid()));
            revoke all on public.%1$I from public, anon, authenticated, service_role;
            grant select, insert, update, delete on public.%1$I to service_role;
        $sql$, name);
    end loop;
end $$;

revoke all on sequence public.firststep_documents_position_seq from public, anon, authenticated;
grant select, insert, update, delete
    on public.firststep_task_details, public.firststep_sessions to authenticated;
grant select, insert on public.firststep_messages, public.firststep_starts to authenticated;
grant select, insert, update (version, body), delete on public.firststep_documents to authenticated;
grant select, insert, update (seconds), delete on public.firststep_voice_usage to authenticated;

-- The operator pays for voice time, so a user's count for today can only grow. Any write dates the
-- row today; otherwise a row made yesterday could be used to hide today's talk.
create or replace function public.firststep_keep_voice_usage() returns trigger
language plpgsql set search_path = '' as $$
begin
    new.day := (now() at time zone 'utc')::date;
    new.seconds := greatest(new.seconds, old.seconds);
    return new;
end $$;

create or replace trigger only_grows before insert or update on public.firststep_voice_usage
    for each row when (current_user = 'authenticated')
    execute function public.firststep_keep_voice_usage();

drop policy if exists today_stays on public.firststep_voice_usage;
create policy today_stays on public.firststep_voice_usage as restrictive for delete to authenticated
    using (day < (now() at time zone 'utc')::date);
