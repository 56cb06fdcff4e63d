"""The embedded store."""

from pathlib import Path

from memory.sqlite.file import SqliteFile
from memory.sqlite.store import SqliteStore
from memory.store import Store, User


class SqliteDatabase:
    def __init__(self, path: Path) -> None:
        """Open the file, creating or migrating it. This blocks, and may raise `StoreError`."""
        self._file = SqliteFile(path)

    def store_for(self, user: User) -> Store:
        return SqliteStore(self._file, user.id)

    async def check(self) -> None:
        await self._file.read(lambda db: db.execute("select 1 from sessions limit 1").fetchone())

    async def close(self) -> None:
        await self._file.close()
