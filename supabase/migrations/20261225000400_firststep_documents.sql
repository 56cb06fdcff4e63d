-- Documents (drafts, files, contacts and the like), and a user's data as a whole.

-- False, with nothing added, if a parent is missing.
create or replace function public.firststep_add_documents(documents_json text) returns jsonb
language plpgsql set search_path = '' as $$
declare
    documents jsonb := documents_json::jsonb;
    d public.firststep_documents;
begin
    for d in select * from jsonb_populate_recordset(null::public.firststep_documents, documents) loop
        insert into public.firststep_documents (id, kind, parent_id, version, body)
        values (d.id, d.kind, d.parent_id, d.version, d.body)
        on conflict do nothing;
    end loop;
    return 'true';
exception when foreign_key_violation then
    return 'false';
end $$;

-- False unless the stored version is one less.
create or replace function public.firststep_replace_document(document_json text) returns jsonb
language sql set search_path = '' as $$
    with replaced as (
        update public.firststep_documents set version = version + 1, body = document -> 'body'
        from cast(document_json as jsonb) document
        where user_id = auth.uid() and id = document ->> 'id' and kind = document ->> 'kind'
            and version = (document ->> 'version')::integer - 1
        returning 1
    )
    select to_jsonb(exists (select from replaced))
$$;

create or replace function public.firststep_get_documents(of_kind text, ids text[]) returns jsonb
language sql stable set search_path = '' as $$
    select coalesce(jsonb_agg(d), '[]') from public.firststep_documents d
    where user_id = auth.uid() and kind = of_kind and id = any (ids)
$$;

create or replace function public.firststep_list_documents(
    of_kind text, parent text, page_offset integer, page_limit integer
) returns jsonb
language plpgsql stable set search_path = '' as $$
begin
    return coalesce(jsonb_agg(page order by page.position desc), '[]') from (
        select * from public.firststep_documents
        where user_id = auth.uid() and kind = of_kind
            -- "is not distinct from" would say the same, but cannot use the index.
            and (parent_id = parent or (parent_id is null and parent is null))
        order by position desc offset page_offset limit page_limit
    ) page;
end $$;

create or replace function public.firststep_delete_document(of_kind text, document_id text)
returns jsonb
language sql set search_path = '' as $$
    with deleted as (
        delete from public.firststep_documents
        where user_id = auth.uid() and kind = of_kind and id = document_id
        returning 1
    )
    select to_jsonb(exists (select from deleted))
$$;

create or replace function public.firststep_export() returns jsonb
language sql stable set search_path = '' as $$
    select jsonb_build_object(
        'tasks', public.firststep_list_tasks(null, 0, null),
        'sessions', (
            select coalesce(jsonb_agg(s order by s.open_until), '[]')
            from public.firststep_sessions s where user_id = auth.uid()
        ),
        'messages', (
            select coalesce(jsonb_agg(m order by m.session_id, m.turn, m.role desc), '[]')
            from public.firststep_messages m where user_id = auth.uid()
        ),
        'starts', (
            select coalesce(jsonb_agg(s order by s.at), '[]')
            from public.firststep_starts s where user_id = auth.uid()
        ),
        'documents', (
            select coalesce(jsonb_agg(d order by d.position), '[]')
            from public.firststep_documents d where user_id = auth.uid()
        )
    )
$$;

create or replace function public.firststep_erase() returns jsonb
language plpgsql set search_path = public, extensions as $$
#variable_conflict use_variable
declare
    me public.tasks.user_id%type := auth.uid();
begin
    delete from public.firststep_sessions s where s.user_id = auth.uid();
    delete from public.tasks t where t.user_id = me;
    if exists (select from public.tasks t where t.user_id = me) then
        raise insufficient_privilege using message = 'no policy lets a user delete from table "tasks"';
    end if;
    delete from public.firststep_task_details d where d.user_id = auth.uid();
    delete from public.firststep_documents d where d.user_id = auth.uid();
    -- The policy today_stays spares today's rows.
    delete from public.firststep_voice_usage v where v.user_id = auth.uid();
    return 'true';
end $$;
