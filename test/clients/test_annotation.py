"""Runs docs/examples/java, and the checks of AnnotationChecks.java, through PgBouncer."""

import os
import subprocess
import unittest

import servers


class Annotation(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.db = servers.new_database("java", (servers.EXAMPLES / "java/schema.sql").read_text())

    def java(self, *command, orders):
        self.db.execute("TRUNCATE orders RESTART IDENTITY")
        url = servers.jdbc_url(servers.pgbouncer(), "java") + "&prepareThreshold=0"
        output = subprocess.check_output(
            ["java", "-enableassertions", *command], env=os.environ | {"JDBC_URL": url}, text=True
        )
        self.assertEqual(self.db.execute("SELECT count(*) FROM orders").fetchone(), (orders,))
        return output

    def test_example_replays_and_then_refuses(self):
        order = "Order[id=1, item=Item[sku=tea, quantity=2]]"
        self.assertEqual(
            self.java("Main", orders=1).splitlines(),
            [order, order, "Refused: the key was used for another order"],
        )

    def test_storm_makes_one_order(self):
        self.java("AnnotationChecks", "storm", orders=1)

    def test_users_do_not_share_keys(self):
        self.java("AnnotationChecks", "tenants", orders=2)

    def test_failure_leaves_the_key_unused(self):
        self.java("AnnotationChecks", "failure", orders=1)

    def test_method_joins_the_transaction_of_its_caller(self):
        self.java("AnnotationChecks", "nested", orders=1)
