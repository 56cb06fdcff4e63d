"""The coach that needs no model: it chooses among written lines, and keeps no state."""

from coach.scripted.reply import Reply, reply_to

__all__ = ["Reply", "reply_to"]
