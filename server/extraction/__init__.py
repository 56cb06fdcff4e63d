"""Turns an uploaded file into text, in a process that can be thrown away.

The worker imports this package, so nothing here may import the rest of the server.
"""
