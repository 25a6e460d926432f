"""Storms of duplicates through a PL/Proxy router, while shards fail and tenants move."""

import contextlib
import os
import random
import subprocess
import threading
import unittest
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
from psycopg.types.json import Jsonb
from servers import Server, run, wait_until

RECIPE = Path("docs/examples/plproxy")
WORK = Path(os.environ["WORK"]) / "sharding"
LOGS = Path(os.environ["OUTPUT"]) / "sharding"
CLIENTS = 8

router, *shards = [Server(WORK, LOGS, port) for port in range(5440, 5444)]


def conninfo(server):
    return f"host={WORK} port={server.port} dbname=postgres"


def query(server, statement, parameters=None):
    with psycopg.connect(conninfo(server), autocommit=True) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def add_shard(number):
    query(router, "SELECT add_shard(%s, %s)", [f"shard{number}", conninfo(shards[number])])


def move_tenant(tenant, shard):
    run(RECIPE / "move-tenant", conninfo(router), tenant, shard)


def setUpModule():
    for server in [router, *shards]:
        server.create("fsync = off\n")
        unittest.addModuleCleanup(server.crash)
        server.start()
        query(server, (RECIPE / ("router.sql" if server is router else "shard.sql")).read_text())
    add_shard(0)
    add_shard(1)


class Storm:
    """Clients that all send the same keys, old ones too, and note every answer."""

    def __init__(self, homes):
        self.tenants = list(homes)
        self.responses = defaultdict(set)
        self.answered = dict.fromkeys(homes, 0)
        self.errors = {tenant: [] for tenant in homes}
        self.mutex = threading.Lock()
        self.over = False
        for tenant, shard in homes.items():
            query(router, "SELECT add_tenant(%s, %s)", [tenant, f"shard{shard}"])

    def send(self, connection, tenant, key):
        try:
            (response,) = connection.execute(
                "SELECT create_order(%s, %s, %s)", [tenant, key, Jsonb({"sku": key})]
            ).fetchone()
        except psycopg.Error as error:
            self.errors[tenant].append(error.sqlstate)
            return
        with self.mutex:
            self.responses[tenant, key].add(response["order_id"])
            self.answered[tenant] += 1

    def client(self, seed):
        choices = random.Random(seed)
        with psycopg.connect(conninfo(router), autocommit=True) as connection:
            while not self.over:
                tenant = choices.choice(self.tenants)
                newest = self.answered[tenant] // CLIENTS
                self.send(
                    connection, tenant, str(choices.choice([newest, choices.randint(0, newest)]))
                )

    @contextlib.contextmanager
    def raging(self):
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(self.client, seed) for seed in range(CLIENTS)]
            try:
                self.wait_for_answers(*self.tenants)
                yield
                self.wait_for_answers(*self.tenants)
            finally:
                self.over = True
        for client in clients:
            client.result()

    def wait_for_answers(self, *tenants):
        goals = {tenant: self.answered[tenant] + 200 for tenant in tenants}
        wait_until(lambda: all(self.answered[t] >= goal for t, goal in goals.items()), "answers")


class Recipe(unittest.TestCase):
    def assert_once_each(self, storm, homes):
        """Every key has one order, the one in all its responses, and one record beside it."""
        told = sorted(
            (homes[tenant], tenant, key, order)
            for (tenant, key), orders in storm.responses.items()
            for order in orders
        )
        self.assertEqual(len(told), len(storm.responses))
        for statement in (
            "SELECT tenant, sku, id::text FROM orders",
            "SELECT tenant, key, response->>'order_id' FROM idem.keys",
        ):
            stored = sorted(
                (number, *row)
                for number, shard in enumerate(shards)
                for row in query(shard, statement)
                if row[0] in homes
            )
            self.assertEqual(stored, told)

    def test_storm(self):
        homes = {"a": 0, "b": 0, "c": 1, "d": 1}
        storm = Storm(homes)
        with storm.raging():
            pass
        self.assertEqual(storm.errors, {tenant: [] for tenant in homes})
        self.assert_once_each(storm, homes)

    def test_errors_keep_their_sqlstate(self):
        query(router, "SELECT add_tenant('careless', 'shard0')")
        query(router, """SELECT create_order('careless', 'k', '{"sku": "one"}')""")
        for tenant, sqlstate in [("careless", "ID002"), ("unknown", "P0002")]:
            with self.assertRaises(psycopg.Error) as caught:
                query(router, """SELECT create_order(%s, 'k', '{"sku": "two"}')""", [tenant])
            self.assertEqual(caught.exception.sqlstate, sqlstate)

    def test_shard_goes_down_and_comes_back(self):
        homes = {"lucky": 0, "unlucky": 1}
        storm = Storm(homes)
        with storm.raging():
            shards[1].crash()
            storm.wait_for_answers("lucky")
            shards[1].start()
        self.assertEqual(storm.errors["lucky"], [])
        self.assertNotEqual(storm.errors["unlucky"], [])
        self.assert_once_each(storm, homes)

    def test_tenant_moves_to_a_new_shard(self):
        mover = "o'brien; \\ --"
        storm = Storm({"stayer": 0, mover: 0})
        with storm.raging():
            add_shard(2)
            with self.assertRaises(subprocess.CalledProcessError):
                move_tenant(mover, "no_such_shard")

            # The first try fails halfway, with the tenant stopped and nothing copied.
            shards[2].crash()
            with self.assertRaises(subprocess.CalledProcessError):
                move_tenant(mover, "shard2")
            shards[2].start()
            move_tenant(mover, "shard2")
            move_tenant(mover, "shard2")
        self.assertEqual(storm.errors["stayer"], [])
        self.assertEqual(set(storm.errors[mover]), {"55000"})
        self.assert_once_each(storm, {"stayer": 0, mover: 2})

        # A call that was routed before the move, and arrives after it.
        with self.assertRaises(psycopg.errors.ObjectNotInPrerequisiteState):
            query(shards[0], """SELECT create_order(%s, '0', '{"sku": "0"}')""", [mover])


if __name__ == "__main__":
    unittest.main()
