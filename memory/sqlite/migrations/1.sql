-- Times are ISO 8601 text. They are ordered through julianday(), so that rows written by hand in
-- another spelling or offset still sort right.

create table tasks (
    id text not null default (lower(hex(randomblob(16)))),
    user_id text not null,
    title text,
    status text default 'pending',
    completed_at text,
    actual_duration_minutes integer,
    overcame_resistance integer,
    completion_mood text,
    description text,
    start_at text,
    minutes integer,
    plan text,
    timezone text,
    created_at text default (strftime('%Y-%m-%dT%H:%M:%fZ')),
    primary key (user_id, id)
);
create index tasks_by_title on tasks (user_id, status, title, actual_duration_minutes);
create index tasks_by_completion on tasks (user_id, status, julianday(completed_at));

create table sessions (
    id text not null,
    user_id text not null,
    task_id text not null,
    epoch integer not null,
    state text not null,
    open_until real not null,
    primary key (user_id, id)
);
create index sessions_by_lease on sessions (user_id, open_until);
create index sessions_by_task on sessions (user_id, task_id);

create table messages (
    session_id text not null,
    turn integer not null,
    role text not null,
    user_id text not null,
    text text not null,
    at text not null,
    client_id text,
    signal text not null,
    tone text not null,
    resist_count integer not null,
    primary key (user_id, session_id, turn, role),
    foreign key (user_id, session_id) references sessions on delete cascade
);

create table starts (
    session_id text not null,
    turn integer not null,
    user_id text not null,
    tone text not null,
    seconds real not null,
    at text not null,
    primary key (user_id, session_id, turn),
    foreign key (user_id, session_id) references sessions on delete cascade
);
create index starts_by_time on starts (user_id, at);

create table voice_usage (
    session_id text not null,
    epoch integer not null,
    user_id text not null,
    day text not null default (date()),
    seconds integer not null,
    primary key (user_id, session_id, epoch)
);
create index voice_usage_by_day on voice_usage (user_id, day);

create table documents (
    position integer primary key,
    user_id text not null,
    id text not null,
    kind text not null,
    parent_id text,
    version integer not null,
    body text not null,
    unique (user_id, id),
    foreign key (user_id, parent_id) references documents (user_id, id) on delete cascade
);
create index documents_by_parent on documents (user_id, parent_id, kind);
