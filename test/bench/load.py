"""Calls over the wire, in each way that a user makes them. load.c does the sending."""

import ctypes
import itertools
import os
import re
import subprocess
import time

from cases import in_plpgsql, nested, with_inputs
from harness import HERE

WAYS = ("procedure", "prepared", "unprepared", "transaction")
PLACEHOLDERS = {"KEY": "::text", "ROW": "::bigint", "DOC": "::jsonb", "PREV": ""}
names = (f"bench_{number}" for number in itertools.count())


class Statement(ctypes.Structure):
    _fields_ = (
        ("prepared_name", ctypes.c_char_p),
        ("sql", ctypes.c_char_p),
        ("params", ctypes.c_char_p),
    )


class Load(ctypes.Structure):
    _fields_ = (
        ("statements", ctypes.POINTER(Statement)),
        ("statement_count", ctypes.c_int),
        ("call_count", ctypes.c_int),
        ("keys", ctypes.POINTER(ctypes.c_char_p)),
        ("rows", ctypes.POINTER(ctypes.c_char_p)),
        ("document", ctypes.c_char_p),
    )


def build():
    include, lib = subprocess.check_output(
        [os.environ["REAL_PG_CONFIG"], "--includedir", "--libdir"], text=True
    ).splitlines()
    library = os.environ["WORK"] + "/load.so"
    subprocess.run(
        [
            "cc",
            "-O2",
            "-Wall",
            "-shared",
            "-fPIC",
            "-I",
            include,
            "-o",
            library,
            HERE / "load.c",
            "-L",
            lib,
            "-lpq",
        ],
        check=True,
        env={**os.environ, "CCACHE_DISABLE": "1"},
    )
    return ctypes.CDLL(library)


run_load = build().run_load


def array(kind, items):
    return (kind * len(items))(*items)


def as_select(steps):
    tables, result = nested(steps)
    return f"SELECT {result}" + "".join(f" FROM {call} c" for call in tables)


def as_function_call(db, steps, batch):
    """Wraps the calls in a stored function, as an application's own procedure would."""
    if batch:
        tables, result = nested(steps)
        body = f"BEGIN RETURN (SELECT count({result}) FROM {tables[0]} c); END"
    else:
        selects, result = in_plpgsql(steps)
        body = f"DECLARE c record; BEGIN {selects} RETURN {result}; END"
    name = next(names)
    db.execute(f"""CREATE FUNCTION {name}(p_key text, p_row bigint, p_doc jsonb) RETURNS text
        LANGUAGE plpgsql AS $$ {with_inputs(body, "p_key", "p_row", "p_doc")} $$""")
    return f"SELECT {name}(KEY, ROW, {'DOC' if 'DOC' in body else 'NULL'})"


def statement(connections, sql, prepare):
    used = [word for word in PLACEHOLDERS if word in sql]
    sql = re.sub(
        "|".join(PLACEHOLDERS),
        lambda word: f"${used.index(word[0]) + 1}{PLACEHOLDERS[word[0]]}",
        sql,
    )
    name = next(names).encode() if prepare else None
    for connection in connections if prepare else ():
        connection.pgconn.prepare(name, sql.encode())
    return Statement(name, sql.encode(), "".join(word[0] for word in used).lower().encode())


class Side:
    """One side of a case, made ready on these connections."""

    def __init__(self, db, connections, case, steps, way):
        if way == "procedure":
            texts = [as_function_call(db, steps, case.batch > 1)]
        elif way == "transaction":
            texts = ["BEGIN", *(as_select([step]) for step in steps), "COMMIT"]
        else:
            texts = [as_select(steps)]
        self.case = case
        self.statements = array(
            Statement, [statement(connections, text, way != "unprepared") for text in texts]
        )
        self.connections = array(
            ctypes.c_void_p, [connection.pgconn.pgconn_ptr for connection in connections]
        )

    def seconds(self, inputs, document):
        """Makes a call for each (row number, key), and checks that each did its work."""
        rows, keys = (
            array(ctypes.c_char_p, [str(each).encode() for each in column])
            for column in zip(*inputs, strict=True)
        )
        load = Load(self.statements, len(self.statements), len(inputs), keys, rows, document)
        started = time.perf_counter()
        noes = run_load(ctypes.byref(load), self.connections, len(self.connections))
        elapsed = time.perf_counter() - started
        if noes != (len(inputs) if self.case.answers_no else 0):
            raise RuntimeError(
                f"{self.case.name}: {noes} of {len(inputs)} calls answered no, or -1 for an error"
            )
        return elapsed
