"""The user's files: how a message cites one, how it is kept, and how a model gets to read it."""
