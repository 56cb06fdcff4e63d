-- What a new Supabase project has before any migration.
create role anon nologin noinherit;
create role authenticated nologin noinherit;
create role service_role nologin noinherit bypassrls;
create schema auth;
grant usage on schema auth, public to anon, authenticated, service_role;
