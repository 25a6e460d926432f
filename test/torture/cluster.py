"""A primary and its synchronous standby, on sockets in a private directory."""

import shutil

import psycopg
from servers import Server, run, wait_until

# No fault here loses the kernel's cache, so fsync would only slow the run down.
SETTINGS = """
fsync = off
synchronous_standby_names = '*'
wal_keep_size = 256MB
max_wal_size = 256MB
wal_retrieve_retry_interval = 50ms
hot_standby = off
jit = off
log_error_verbosity = terse
log_min_error_statement = panic
idempotency.wait = 500ms
idempotency.purge_interval = 2s
"""


class Cluster:
    def __init__(self, work, logs):
        self.sockets = work
        self.primary = Server(work, logs, 5433)
        self.standby = Server(work, logs, 5434)
        # libpq finds whichever of the two is the primary.
        self.conninfo = (
            f"host={work},{work} port={self.primary.port},{self.standby.port} "
            "user=postgres dbname=postgres target_session_attrs=primary"
        )

    def __enter__(self):
        self.primary.create(SETTINGS)
        try:
            self.primary.start()
            self._make_standby()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.primary.crash()
        self.standby.crash()

    def connect(self):
        return psycopg.connect(self.conninfo, autocommit=True)

    def value(self, query, parameters=None):
        with self.connect() as connection:
            row = connection.execute(query, parameters).fetchone()
            return row and row[0]

    def _make_standby(self):
        shutil.rmtree(self.standby.data, ignore_errors=True)
        run(
            "pg_basebackup",
            "-D",
            self.standby.data,
            "-h",
            self.sockets,
            "-p",
            self.primary.port,
            "--write-recovery-conf",
            "--checkpoint=fast",
            "--no-sync",
            "--no-manifest",
        )
        self.standby.start()
        self.wait_for_standby()

    def wait_for_standby(self):
        """Returns once the standby has all that the primary had flushed at the call."""
        wait_until(lambda: self.value("SELECT true"), "the primary")
        flushed = self.value("SELECT pg_current_wal_flush_lsn()")
        wait_until(
            lambda: self.value(
                "SELECT true FROM pg_stat_replication"
                " WHERE sync_state = 'sync' AND flush_lsn >= %s::pg_lsn",
                [flushed],
            ),
            "the standby",
        )

    def promote_standby(self):
        run("pg_ctl", "promote", "-D", self.standby.data)

    def replace_primary(self):
        """Commits on the promoted server wait, unacknowledged, until it has a standby."""
        self.primary.crash()
        self.primary, self.standby = self.standby, self.primary
        self._make_standby()
