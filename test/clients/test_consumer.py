"""Kills docs/examples/python on either side of a commit, and counts what reached the ledger."""

import itertools
import json
import re
import sys
import unittest

import pika
import servers

EXAMPLE = servers.EXAMPLES / "python"
QUEUE = "credits"

# Holding one of these advisory locks stops the consumer at that point of a batch.
AFTER_WRITING, INSIDE_COMMIT = 1, 2
STOPS = f"""
CREATE FUNCTION stop() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(TG_ARGV[0]::bigint);
    RETURN NULL;
END $$;
CREATE TRIGGER after_writing AFTER INSERT ON ledger
FOR EACH ROW EXECUTE FUNCTION stop({AFTER_WRITING});
CREATE CONSTRAINT TRIGGER inside_commit AFTER INSERT ON ledger INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION stop({INSIDE_COMMIT});
"""


def acknowledged(consumers):
    """Returns how many messages the consumers acknowledged, and how many of those were new."""
    logs = "".join(consumer.log.read_text() for consumer in consumers)
    batches = re.findall(r"acknowledged (\d+), of which (\d+) new", logs)
    return sum(int(size) for size, _ in batches), sum(int(new) for _, new in batches)


class Consumer(unittest.TestCase):
    serial = itertools.count(1)

    @classmethod
    def setUpClass(cls):
        cls.db = servers.new_database("python", (EXAMPLE / "schema.sql").read_text() + STOPS)
        broker = pika.BlockingConnection(pika.URLParameters(servers.rabbitmq() + "?heartbeat=0"))
        cls.channel = cls.enterClassContext(broker).channel()
        cls.channel.confirm_delivery()

    def setUp(self):
        self.db.execute("TRUNCATE ledger")
        self.kill(self.start_consumer())  # It declares the queues.
        self.channel.queue_purge(QUEUE)

    def start_consumer(self):
        env = servers.libpq_variables(servers.postgresql(), "python")
        consumer = servers.Process(
            f"consumer-{next(self.serial)}",
            [sys.executable, EXAMPLE / "consumer.py"],
            env | {"AMQP_URL": servers.rabbitmq()},
        )
        self.addCleanup(consumer.stop)
        return consumer.wait_for("consuming")

    def queue(self, name=QUEUE):
        return self.channel.queue_declare(name, passive=True).method

    def kill(self, consumer):
        consumer.stop()
        servers.wait_until(lambda: self.queue().consumer_count == 0, "the broker notices")

    def publish(self, message_id, body):
        self.channel.basic_publish("", QUEUE, body, pika.BasicProperties(message_id=message_id))

    def publish_credits(self, numbers):
        for number in numbers:
            self.publish(f"{self.id()}-{number}", json.dumps({"account": 7, "cents": number}))

    def ledger(self):
        return [cents for (cents,) in self.db.execute("SELECT cents FROM ledger ORDER BY 1")]

    def kill_a_consumer_at(self, stop):
        self.db.execute("SELECT pg_advisory_lock(%s)", [stop])
        consumer = self.start_consumer()
        servers.wait_until(lambda: servers.blocked_by(self.db), "the consumer is in mid-batch")
        self.kill(consumer)
        self.db.execute("SELECT pg_advisory_unlock(%s)", [stop])
        # This waits for the transaction that the consumer left behind to end.
        self.db.execute("BEGIN; LOCK ledger; COMMIT")
        self.assertEqual(acknowledged([consumer]), (0, 0))

    def drain(self, messages):
        """Returns how many of the messages were new."""
        consumer = self.start_consumer()
        servers.wait_until(lambda: acknowledged([consumer])[0] == messages, "all is acknowledged")
        self.kill(consumer)
        self.assertEqual(self.queue().message_count, 0)
        return acknowledged([consumer])[1]

    def test_kill_before_commit_loses_nothing(self):
        self.publish_credits(range(250))
        self.kill_a_consumer_at(AFTER_WRITING)
        self.assertEqual(self.ledger(), [])
        self.assertEqual(self.drain(250), 250)
        self.assertEqual(self.ledger(), list(range(250)))

    def test_kill_between_commit_and_acknowledgement_repeats_nothing(self):
        self.publish_credits(range(250))
        self.kill_a_consumer_at(INSIDE_COMMIT)
        committed = len(self.ledger())
        self.assertGreater(committed, 0)
        self.assertEqual(self.drain(250), 250 - committed)
        self.assertEqual(self.ledger(), list(range(250)))

    def test_rival_consumers_share_duplicates(self):
        consumers = [self.start_consumer() for _ in range(3)]
        # The broker deals in turn, so the two copies of a message go to different consumers.
        self.publish_credits(number // 2 for number in range(1000))
        servers.wait_until(lambda: acknowledged(consumers)[0] == 1000, "all is acknowledged")
        self.assertEqual(self.ledger(), list(range(500)))

    def test_bad_messages_are_set_aside(self):
        self.publish(None, '{"account": 7, "cents": 1}')
        self.publish("not JSON", b"\xff")
        self.publish("too large", '{"account": 7, "cents": 99999999999999999999}')
        self.publish_credits([5])
        self.assertEqual(self.drain(1), 1)
        self.assertEqual(self.ledger(), [5])
        servers.wait_until(lambda: self.queue(f"{QUEUE}.rejected").message_count == 3, "set aside")
