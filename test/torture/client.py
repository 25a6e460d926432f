"""One client process: its connection, its transactions, and the history of what it was told.

It uses libpq's own calls, at a fraction of the cost of a cursor, and so that it can hang up
between sending COMMIT and reading the reply.
"""

import contextlib
import heapq
import multiprocessing
import random
import time
from collections import namedtuple

import psycopg
from psycopg import pq

# A row of a function in workloads.sql.
Answer = namedtuple("Answer", "kind key outcome response ticket")
# The fate is committed, aborted or unknown. The answer is the first row, if any came.
Reply = namedtuple("Reply", "fate answer")

ISOLATION_LEVELS = [b"READ COMMITTED", b"REPEATABLE READ", b"SERIALIZABLE"]
SUCCESS = {pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK}


class Shared:
    """What the processes of a run share. A client counts only in its own slot."""

    def __init__(self, clients):
        self.operations = multiprocessing.RawArray("q", clients)
        self.hang_ups_ordered = multiprocessing.RawArray("q", clients)
        self.hang_ups_done = multiprocessing.RawArray("q", clients)
        self.stop = multiprocessing.RawValue("b")

    def progress(self):
        return sum(self.operations[:])


class Failure(Exception):
    def __init__(self, fate, sqlstate=""):
        super().__init__(fate, sqlstate)
        self.fate = fate
        self.sqlstate = sqlstate


class Client:
    def __init__(self, number, seed, conninfo, shared, history):
        self.number = number
        self.random = random.Random(f"{seed}/{number}")
        self.shared = shared
        self.conninfo = f"{conninfo} application_name=client".encode()
        self.history = history
        self.connection = None
        self.prepared = set()
        self.calls = 0

    def run(self, choose_job):
        """Runs jobs until told to stop. A job that yields is put aside for so many seconds."""
        paused = []
        while not self.shared.stop.value:
            due = paused and paused[0][0] <= time.monotonic()
            job = heapq.heappop(paused)[2] if due else choose_job(self)
            pause = next(job, None) if job else None
            if pause is not None:
                heapq.heappush(paused, (time.monotonic() + pause, id(job), job))
        self._disconnect()

    def chance(self, probability):
        return self.random.random() < probability

    def call(self, function, key, argument=""):
        """Calls a function of workloads.sql in a transaction of its own, and records the reply."""
        self._connect()
        self.calls += 1
        op = self.number * 10**10 + self.calls
        answers = []
        started = time.time()
        try:
            fate = self._transact(
                function.encode(), [b"%d" % op, b"%d" % key, argument.encode()], answers
            )
            sqlstate = ""
        except Failure as failure:
            fate, sqlstate = failure.fate, failure.sqlstate
            self._recover()

        call = f"{op}\t{function}\t{argument}\t{started}\t{time.time()}\t{fate}\t{sqlstate}"
        for answer in answers or [Answer("", key, "", "", "")]:
            self.history.write(
                f"{call}\t{answer.kind}\t{answer.key}\t{answer.outcome}\t{answer.response}\n"
            )
        if answers or sqlstate:
            self.shared.operations[self.number] += 1
        return Reply(fate, answers[0] if answers else None)

    def _transact(self, function, parameters, answers):
        if function not in self.prepared:
            self._ask(self.connection.prepare, function, b"SELECT * FROM %s($1, $2, $3)" % function)
            self.prepared.add(function)

        hang_up = self.shared.hang_ups_done[self.number] < self.shared.hang_ups_ordered[self.number]
        explicit = hang_up or self.chance(0.1)
        if explicit:
            self._execute(b"BEGIN ISOLATION LEVEL " + self.random.choice(ISOLATION_LEVELS))
        result = self._ask(self.connection.exec_prepared, function, parameters)
        for row in range(result.ntuples):
            answers.append(
                Answer(
                    *[
                        (result.get_value(row, column) or b"").decode()
                        for column in range(len(Answer._fields))
                    ]
                )
            )
        if hang_up:
            return self._hang_up()
        if explicit and self.chance(0.25):
            self._execute(b"ROLLBACK")
            return "aborted"
        if explicit:
            self._execute(b"COMMIT")
        return "committed"

    def _hang_up(self):
        """Drops the connection just before COMMIT, or just after sending it."""
        self.shared.hang_ups_done[self.number] += 1
        fate = "aborted"
        if self.chance(0.7):
            fate = "unknown"
            with contextlib.suppress(psycopg.OperationalError):
                self.connection.send_query(b"COMMIT")
        self._disconnect()
        return fate

    def _execute(self, statement):
        self._ask(self.connection.exec_, statement)

    def _ask(self, request, *arguments):
        """An ERROR rolls the transaction back. After anything worse, it may have committed."""
        try:
            result = request(*arguments)
        except (psycopg.OperationalError, MemoryError):  # psycopg 3.1's name for a failed send
            raise Failure("unknown") from None
        if result.status in SUCCESS:
            return result
        severity = result.error_field(pq.DiagnosticField.SEVERITY_NONLOCALIZED)
        sqlstate = result.error_field(pq.DiagnosticField.SQLSTATE) or b""
        raise Failure("aborted" if severity == b"ERROR" else "unknown", sqlstate.decode())

    def _recover(self):
        if self.connection.transaction_status == pq.TransactionStatus.INERROR:
            with contextlib.suppress(Failure):
                self._execute(b"ROLLBACK")
        if self.connection.transaction_status != pq.TransactionStatus.IDLE:
            self._disconnect()

    def _connect(self):
        while self.connection is None:
            self.connection = pq.PGconn.connect(self.conninfo)
            if self.connection.status != pq.ConnStatus.OK:
                self._disconnect()
                time.sleep(0.1)

    def _disconnect(self):
        if self.connection is not None:
            self.connection.finish()
        self.connection = None
        self.prepared.clear()
