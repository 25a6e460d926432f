"""Drives docs/examples/node over HTTP, with its database behind PgBouncer."""

import json
import unittest
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from types import SimpleNamespace

import servers

EXAMPLE = servers.EXAMPLES / "node"
TEA = '{"sku": "tea", "quantity": 2}'


def send(port, method, path, body=None, headers=None):
    connection = HTTPConnection(servers.HOST, port, timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        body = response.read()
    finally:
        connection.close()
    return SimpleNamespace(
        status=response.status, headers=response.headers, body=body, json=json.loads(body)
    )


def at_once(count, request):
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(lambda _: request(), range(count)))


class OrderService(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.db = servers.new_database("node", (EXAMPLE / "schema.sql").read_text())
        cls.port, cls.provider_port = servers.free_port(), servers.free_port()
        cls.env = servers.libpq_variables(servers.pgbouncer(), "node") | {
            "PORT": str(cls.port),
            "PROVIDER_PORT": str(cls.provider_port),
            "PROVIDER_SECRET": servers.PASSWORD,
        }
        cls.provider = cls.start("fake-provider")
        cls.service = cls.start("main")

    @classmethod
    def start(cls, script, **env):
        process = servers.Process(script, ["node", EXAMPLE / f"{script}.js"], cls.env | env)
        cls.addClassCleanup(process.stop)
        return process.wait_for("Listening")

    def restart_service(self, **env):
        self.service.stop()
        type(self).service = self.start("main", **env)

    def post(self, path, body, user=None, **headers):
        """Each test is a user of its own."""
        return send(self.port, "POST", path, body, {"X-User": user or self.id(), **headers})

    def order(self, key="k", body=TEA, user=None):
        return self.post("/orders", body, user, **{"Idempotency-Key": key})

    def pay(self, order, card="good", user=None):
        return self.post(f"/orders/{order}/payment", json.dumps({"card": card}), user)

    def count(self, table, column, value):
        query = f"SELECT count(*) FROM {table} WHERE {column} = %s"
        return self.db.execute(query, [value]).fetchone()[0]

    def assert_orders(self, count):
        self.assertEqual(self.count("orders", "user_id", self.id()), count)

    def charges(self, order):
        charges = send(self.provider_port, "GET", "/charges").json
        return [charge["status"] for charge in charges if charge["order_id"] == order]

    def wait_for_callbacks(self, order, count=3):
        def answered():
            return self.provider.log.read_text().count(f'order {order}: {{"outcome"') == count

        servers.wait_until(answered, "every callback is acknowledged")

    def test_replay_is_exact_however_the_request_is_spelled(self):
        first = self.order('"click-1"')
        again = self.order("click-1", '{ "quantity": 2.0, "sku": "tea" }')
        self.assertEqual((first.status, first.json["amount"]), (201, "25.00"))
        self.assertEqual((again.status, again.body), (201, first.body))
        self.assertEqual(again.headers["Location"], f"/orders/{first.json['id']}")
        self.assertIsNone(first.headers["Idempotent-Replayed"])
        self.assertEqual(again.headers["Idempotent-Replayed"], "true")
        self.assert_orders(1)

    def test_missing_or_malformed_key_is_400(self):
        self.assertEqual(self.post("/orders", TEA).status, 400)
        for key in ("", '""', '"unclosed', "x" * 2000):
            with self.subTest(key=key[:10]):
                self.assertEqual(self.order(key).status, 400)
        self.assert_orders(0)

    def test_another_payload_is_422(self):
        self.order()
        refusal = self.order(body='{"sku": "teapot", "quantity": 2}')
        self.assertEqual(refusal.status, 422)
        self.assertEqual(refusal.headers["Content-Type"], "application/problem+json")
        self.assert_orders(1)

    def test_users_do_not_share_keys(self):
        mine, theirs = self.order().json, self.order(user="another").json
        self.assertNotEqual(mine["id"], theirs["id"])
        self.assertEqual(self.pay(theirs["id"]).status, 404)

    def test_refused_request_leaves_its_key_unused(self):
        for body in ("{", "null", TEA.replace("tea", "coffee"), TEA.replace("tea", r"\u0000")):
            with self.subTest(body=body):
                self.assertEqual(self.order(body=body).status, 400)
        self.assertEqual(self.order().status, 201)

    def test_request_in_progress_is_409(self):
        with ThreadPoolExecutor() as threads, self.db.transaction():
            self.db.execute("LOCK orders")
            first = threads.submit(self.order)
            servers.wait_until(lambda: servers.blocked_by(self.db), "the first is at work")
            second = self.order()
        self.assertEqual(second.status, 409)
        self.assertGreaterEqual(int(second.headers["Retry-After"]), 1)
        self.assertEqual(self.order().body, first.result().body)
        self.assert_orders(1)

    def test_crash_in_mid_request_leaves_the_key_unused(self):
        with ThreadPoolExecutor() as threads, self.db.transaction():
            self.db.execute("LOCK orders")
            first = threads.submit(self.order)
            servers.wait_until(lambda: servers.blocked_by(self.db), "the first is at work")
            self.restart_service()
        self.assertIsInstance(first.exception(), ConnectionError)
        servers.wait_until(lambda: self.order().status == 201, "the retry succeeds")
        self.assert_orders(1)

    def test_storm_makes_one_order(self):
        replies = at_once(30, self.order)
        self.assertEqual(len({reply.body for reply in replies if reply.status == 201}), 1)
        self.assertLessEqual({reply.status for reply in replies}, {201, 409})
        self.assert_orders(1)

    def test_storm_of_payments_charges_once(self):
        order = self.order().json["id"]
        replies = at_once(10, lambda: self.pay(order))
        self.wait_for_callbacks(order)
        self.assertLessEqual({reply.status for reply in replies}, {200, 409})
        self.assertEqual(self.pay(order).json["status"], "PAID")
        self.assertEqual(self.charges(order), ["succeeded"])
        self.assertEqual(self.count("shipments", "order_id", order), 1)

    def test_declined_card_may_be_followed_by_another(self):
        order = self.order().json["id"]
        self.assertEqual(self.pay(order, "declined").status, 402)
        self.assertEqual(self.pay(order).json["status"], "PAID")
        self.wait_for_callbacks(order, 6)
        self.assertEqual(self.charges(order), ["declined", "succeeded"])
        self.assertEqual(self.count("shipments", "order_id", order), 1)

    def test_callback_alone_pays_the_order(self):
        order = self.order().json["id"]
        self.assertEqual(self.pay(order, "lost-reply").status, 502)
        self.wait_for_callbacks(order)
        self.assertEqual(self.count("shipments", "order_id", order), 1)
        self.assertEqual(self.pay(order).json["status"], "PAID")
        self.assertEqual(self.charges(order), ["succeeded"])

    def test_charge_never_heard_of_is_recovered(self):
        self.restart_service(PAYMENT_LEASE="0.1 seconds")
        self.addCleanup(self.restart_service)
        order = self.order().json["id"]
        self.assertEqual(self.pay(order, "silent").status, 502)
        servers.wait_until(lambda: self.pay(order).status == 200, "the lease runs out")
        self.assertEqual(self.charges(order), ["succeeded"])
        self.assertEqual(self.count("shipments", "order_id", order), 1)

    def test_unsigned_callback_is_refused(self):
        order = self.order().json["id"]
        charge = {"id": "ch_1", "order_id": order, "amount": "25.00", "status": "succeeded"}
        self.assertEqual(self.post("/callbacks/payment", json.dumps(charge)).status, 401)
        self.assertEqual(self.count("shipments", "order_id", order), 0)
