"""The faults, which come one at a time, and the maintenance that runs across them."""

import contextlib
import itertools
import os
import signal
import time
from collections import Counter

import psycopg
from servers import wait_until
from workloads import PAST_THE_LEASE


class Faults:
    def __init__(self, cluster, shared, clients, random):
        self.cluster = cluster
        self.shared = shared
        self.clients = clients
        self.random = random
        self.done = Counter()
        self.deck = []

    def inject_next(self):
        """Deals from a shuffled deck, so that eleven faults include every kind."""
        if not self.deck:
            self.deck = [self.kill_backend, self.stop_immediately, self.promote_standby] + 2 * [
                self.terminate_backends,
                self.cancel_statements,
                self.drop_connections,
                self.pause_clients,
            ]
            self.random.shuffle(self.deck)
        fault = self.deck.pop()
        fault()
        # A commit whose wait for the standby was cut short is visible before it is replicated.
        # PostgreSQL may lose it in a failover, so the next fault waits for it.
        self.cluster.wait_for_standby()
        self.done[fault.__name__] += 1

    def _signal_busy_backends(self, function, count):
        def enough():
            nonlocal count
            count -= connection.execute(
                f"SELECT count(*) FILTER (WHERE {function}(pid)) FROM pg_stat_activity"
                " WHERE application_name = 'client' AND state <> 'idle'"
            ).fetchone()[0]
            return count <= 0

        with self.cluster.connect() as connection:
            wait_until(enough, "busy backends")

    def terminate_backends(self):
        self._signal_busy_backends("pg_terminate_backend", 20)

    def cancel_statements(self):
        self._signal_busy_backends("pg_cancel_backend", 100)

    def kill_backend(self):
        """SIGKILL, after which the server ends every session and recovers."""
        with self.cluster.connect() as witness:

            def killed():
                busy = witness.execute(
                    "SELECT pid FROM pg_stat_activity"
                    " WHERE application_name = 'client' AND state = 'active'"
                ).fetchone()
                if busy:
                    os.kill(busy[0], signal.SIGKILL)
                return busy

            wait_until(killed, "a busy backend")
            with contextlib.suppress(psycopg.OperationalError):
                witness.execute("SELECT pg_sleep(180)")

    def stop_immediately(self):
        self.cluster.primary.crash()
        self.cluster.primary.start()

    def promote_standby(self):
        """The old primary runs on for a moment, and loses whatever it acknowledges by itself.

        Clients that are not frozen are nearly all caught waiting for the standby. The others
        wake up to send it something new.
        """
        with self._frozen(len(self.clients) * 3 // 4):
            self.cluster.promote_standby()
        time.sleep(PAST_THE_LEASE)
        self.cluster.replace_primary()

    def drop_connections(self):
        """Each client hangs up around its next three commits."""
        ordered, done = self.shared.hang_ups_ordered, self.shared.hang_ups_done
        ordered[:] = [count + 3 for count in ordered]
        wait_until(lambda: done[:] == ordered[:], "clients to hang up")

    def pause_clients(self):
        with self._frozen(len(self.clients) // 2):
            time.sleep(3 * PAST_THE_LEASE)

    @contextlib.contextmanager
    def _frozen(self, count):
        """Stops clients wherever they are, inside a transaction or not."""
        victims = self.random.sample(self.clients, count)
        try:
            for client in victims:
                os.kill(client.pid, signal.SIGSTOP)
            yield
        finally:
            for client in victims:
                os.kill(client.pid, signal.SIGCONT)


def purge(connection):
    connection.execute("SELECT idem_purge()")


def vacuum(connection):
    connection.execute("VACUUM idem.keys, idem.payments, idem.refunds")


def reindex_concurrently(connection):
    """Clients have had to keep up the half-built indexes that a crash left. Those go first."""
    for (index,) in connection.execute(
        "SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid"
    ).fetchall():
        connection.execute(f"DROP INDEX {index}")
    connection.execute("REINDEX SCHEMA CONCURRENTLY idem")


def maintain(cluster, shared, operations_apart):
    """Runs each task in turn until the clients stop. Returns a count of each, and any errors."""
    done = Counter()
    errors = []
    due = 0
    for task in itertools.cycle([purge, vacuum, reindex_concurrently]):
        while shared.progress() < due and not shared.stop.value:
            time.sleep(0.05)
        if shared.stop.value:
            return done, errors
        due = shared.progress() + operations_apart
        try:
            with cluster.connect() as connection:
                task(connection)
            done[task.__name__] += 1
        except psycopg.Error as error:
            if error.sqlstate is not None:  # more than a server that went away
                errors.append(f"{task.__name__}: {error.diag.message_primary}")
