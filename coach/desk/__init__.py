"""The message desk: help with answering one person, from a two-sided history."""
