"""The outside world: sockets, routes, model links and commands."""
