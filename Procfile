web: exec python -m server serve
