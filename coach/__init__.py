"""Every decision the coach makes. No sockets, SDKs or SQL."""
