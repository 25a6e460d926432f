"""Makes every call of calls.py from each driver, by each route, in each style.

A relay in drivers/ reads lines of {"sql": ..., "parameters": [{"kind": ..., "value": ...}]},
binds each parameter as that driver's users would, and answers {"rows": [[...]]} or
{"sqlstate": ..., "message": ...}. The only casts are those that docs/clients.md shows.
"""

import itertools
import json
import os
import subprocess
import sys
import unittest
from datetime import timedelta
from decimal import Decimal
from types import SimpleNamespace
from uuid import UUID

import calls
import servers

RELAYS = {
    "node": ["node", "test/clients/drivers/relay.js"],
    "jdbc": ["java", "Relay"],
    "psycopg": [sys.executable, "test/clients/drivers/relay.py"],
}

# For each function that can be called: its arguments, with their types and defaults,
# and its result columns.
CATALOG = """
SELECT proname,
       (SELECT coalesce(jsonb_agg(jsonb_build_object(
                   'name', proargnames[n], 'type', proargtypes[n - 1]::regtype,
                   'default', pg_get_function_arg_default(p.oid, n)) ORDER BY n), '[]')
        FROM generate_series(1, pronargs) n),
       coalesce(proargnames[pronargs + 1:], '{}')
FROM pg_proc p JOIN idem.functions ON signature = p.oid
WHERE prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
"""


def typed(value):
    """Describes a value so that a relay can bind it as its language's own type."""
    match value:
        case None:
            kind = "untyped"
        case str():
            kind = "text"
        case int():
            kind, value = "integer", str(value)
        case Decimal():
            kind, value = "decimal", str(value)
        case UUID():
            kind, value = "uuid", str(value)
        case bytes():
            kind, value = "bytes", value.hex()
        case timedelta():
            kind, value = "interval", str(value.total_seconds())
        case dict():
            kind, value = "json", json.dumps(value)
        case list():
            kind, value = "array", [typed(element) for element in value]
    return {"kind": kind, "value": value}


def untyped(value):
    """Describes a value as text, whose type the server must infer."""
    match value:
        case bytes():
            text = "\\x" + value.hex()
        case list():
            text = "{" + ",".join(json.dumps(str(element)) for element in value) + "}"
        case _:
            text = typed(value)["value"]
    return {"kind": "untyped", "value": text}


class Relay(subprocess.Popen):
    def __init__(self, driver, port, database, jdbc_options):
        self.driver = driver
        env = servers.libpq_variables(port, database)
        env["JDBC_URL"] = servers.jdbc_url(port, database) + jdbc_options
        pipe = subprocess.PIPE
        super().__init__(RELAYS[driver], env=os.environ | env, stdin=pipe, stdout=pipe, text=True)

    def placeholder(self, position):
        return {"node": f"${position}", "jdbc": "?", "psycopg": "%s"}[self.driver]

    def query(self, sql, parameters=()):
        print(json.dumps({"sql": sql, "parameters": parameters}), file=self.stdin, flush=True)
        answer = json.loads(self.stdout.readline())
        if "rows" not in answer:
            raise calls.Raised(answer["sqlstate"], f"{answer['message']}\nin {sql}")
        return answer["rows"]


class Caller:
    """Turns caller.once(scope=..., key=...) into a call of idem_once, in one style.

    By name, it binds the arguments given. By position, it binds the defaults of the rest too.
    """

    def __init__(self, relay, catalog, by_name, describe):
        self.relay, self.catalog, self.by_name, self.describe = relay, catalog, by_name, describe
        self.called = set()

    def __getattr__(self, verb):
        return lambda **given: self.call(f"idem_{verb}", given)

    def cast(self, argument, value):
        # Nothing tells the server the type of a key's parts.
        if argument["type"] == '"any"':
            return "::text[]" if isinstance(value, list) else "::text"
        # setString says varchar, which the server does not turn into these types.
        sets_string = self.relay.driver == "jdbc" and self.describe is typed
        if sets_string and argument["type"] in ("jsonb", "interval", "regrole"):
            return f"::{argument['type']}"
        return ""

    def bindings(self, arguments, given):
        """Yields each argument to bind, with its value and what precedes its placeholder."""
        assert given.keys() <= {argument["name"] for argument in arguments}, given
        for argument in arguments:
            name, variadic = argument["name"], argument["type"] == '"any"'
            if self.by_name and name in given:
                yield argument, given[name], f"{'VARIADIC ' * variadic}{name} => "
            elif variadic:
                yield from ((argument, part, "") for part in given[name])
            elif not self.by_name:
                yield argument, given[name] if name in given else argument["default"], ""

    def call(self, function, given):
        arguments, columns = self.catalog[function]
        bound = list(self.bindings(arguments, given))
        placeholders = ", ".join(
            prefix + self.relay.placeholder(position) + self.cast(argument, value)
            for position, (argument, value, prefix) in enumerate(bound, 1)
        )
        self.called.add(function)
        rows = self.relay.query(
            f"SELECT * FROM {function}({placeholders})",
            [self.describe(value) for _, value, _ in bound],
        )
        if not columns:
            return rows[0][0]
        return [SimpleNamespace(**dict(zip(columns, row, strict=True))) for row in rows]


def read_catalog(db):
    catalog = {name: (arguments, columns) for name, arguments, columns in db.execute(CATALOG)}
    for arguments, _ in catalog.values():
        for argument in arguments:
            if argument["default"]:
                query = f"SELECT ({argument['default']})::text"
                argument["default"] = db.execute(query).fetchone()[0]
            if argument["default"] and argument["type"] == "numeric":
                argument["default"] = Decimal(argument["default"])
    return catalog


class Drivers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.db = servers.new_database("drivers")
        cls.superuser = cls.enterClassContext(servers.connect("drivers", "postgres"))
        cls.catalog = read_catalog(cls.superuser)

    def start_afresh(self):
        self.superuser.execute(f"""
            DROP EXTENSION idempotency CASCADE; DROP SCHEMA IF EXISTS idem;
            DROP OWNED BY {servers.OWNER}; CREATE EXTENSION idempotency""")
        self.db.execute(calls.SCHEMA)

    def make_every_call(self, relay):
        for by_name, describe in itertools.product((False, True), (untyped, typed)):
            self.start_afresh()
            caller = Caller(relay, self.catalog, by_name, describe)
            style = {"by_name": by_name, "parameters": describe.__name__}
            for story in calls.STORIES:
                with self.subTest(story.__name__, **style):
                    story(caller)
            with self.subTest("no function is missed", **style):
                self.assertEqual(caller.called, set(self.catalog))

    def directly(self, driver):
        with Relay(driver, servers.postgresql(), "drivers", "") as relay:
            self.make_every_call(relay)

    def pooled(self, driver):
        servers.fill_pool("drivers")
        with Relay(driver, servers.pgbouncer(), "drivers", "&prepareThreshold=0") as relay:
            first, second = (relay.query("SELECT pg_backend_pid()") for _ in range(2))
            self.assertNotEqual(first, second, "each call should reach another backend")
            self.make_every_call(relay)

    def test_node(self):
        self.directly("node")

    def test_node_through_pgbouncer(self):
        self.pooled("node")

    def test_jdbc(self):
        self.directly("jdbc")

    def test_jdbc_through_pgbouncer(self):
        self.pooled("jdbc")

    def test_psycopg(self):
        self.directly("psycopg")

    def test_psycopg_through_pgbouncer(self):
        self.pooled("psycopg")
