"""The session socket: one client, one session, one model link."""
