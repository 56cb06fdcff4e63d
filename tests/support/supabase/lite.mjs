// Supabase Lite on a free loopback port, which is printed once it listens.
import { serve } from "@hono/node-server";
import { App } from "@supabase/lite";
import { createPostgresConnection } from "@supabase/lite/postgres";

const { DATABASE_URL, JWT_SECRET, PUBLISHABLE_KEY, SECRET_KEY } = process.env;
const TIMESTAMPTZ = 1184;

// Hosted Supabase sends ISO 8601, where Lite would pass on PostgreSQL's own spelling.
const isoTime = {
  to: TIMESTAMPTZ,
  from: [TIMESTAMPTZ],
  serialize: (time) => time.toISOString?.() ?? time,
  parse: (text) => text.replace(" ", "T").replace(/[+-]\d\d$/, "$&:00"),
};

const connection = createPostgresConnection({
  url: DATABASE_URL,
  // The driver's default wait between attempts to reconnect grows to 20 s.
  postgresOptions: { types: { isoTime }, backoff: () => 0.1, onnotice: () => {} },
});
const app = new App({
  connection,
  api: { max_rows: 1000 },
  auth: {
    enabled: true,
    enable_signup: true,
    email: { enable_confirmations: false },
    jwt_secret: JWT_SECRET,
    jwt_expiry: 3600,
    publishable_key: PUBLISHABLE_KEY,
    secret_key: SECRET_KEY,
  },
  options: { server: { admin: false } },
});
await app.ensureSystemSchema();

// Left alone, Lite grants everything to every role, and a missing GRANT would go unnoticed.
// The field is private; test_supabase_access.py fails if setting it stops working.
app.connection.rlsState = "active";

// The tests hold standard input open, so this process cannot outlive them.
process.stdin.on("end", () => process.exit()).resume();

serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => app.fetch(request) }, ({ port }) =>
  console.log(`listening on ${port}`),
);
