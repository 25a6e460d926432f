"""Writes each message of a RabbitMQ queue to a ledger once, however often it is delivered.

A message has a message_id and a body like {"account": 7, "cents": 250}. AMQP_URL names the
broker, and PGHOST, PGDATABASE and the other libpq variables name the database.
"""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

import pika
import psycopg
from pika.adapters.blocking_connection import BlockingChannel
from psycopg.rows import TupleRow

QUEUE = "credits"
SCOPE = "ledger_writer"  # Another consumer of the same messages takes another scope.
BATCH_SIZE = 100
LINGER_SECONDS = 0.05


class Credit(NamedTuple):
    delivery_tag: int
    message_id: str
    account: int
    cents: int


def parse(delivery_tag: int, message_id: object, body: bytes) -> Credit:
    """Raises ValueError for a message that would fail its whole batch on every delivery."""
    if not isinstance(message_id, str) or not message_id or "\0" in message_id:
        raise ValueError("message_id is missing or is not text")
    match json.loads(body):
        case {"account": account, "cents": cents} if is_bigint(account) and is_bigint(cents):
            return Credit(delivery_tag, message_id, account, cents)
    raise ValueError("account and cents must be integers")


def is_bigint(value: object) -> bool:
    return type(value) is int and -(2**63) <= value < 2**63


def batches(channel: BlockingChannel) -> Iterator[list[Credit]]:
    """Yields a batch when it is full or the queue falls quiet."""
    batch: list[Credit] = []
    for delivery, properties, body in channel.consume(QUEUE, inactivity_timeout=LINGER_SECONDS):
        if delivery is not None:
            try:
                batch.append(parse(delivery.delivery_tag, properties.message_id, body))
            except ValueError as error:
                print(f"rejected {properties.message_id!r}: {error}", flush=True)
                channel.basic_reject(delivery.delivery_tag, requeue=False)
        if batch and (delivery is None or len(batch) == BATCH_SIZE):
            yield batch
            batch = []


def apply(db: psycopg.Connection[TupleRow], batch: list[Credit]) -> int:
    """Commits the new messages together with their keys, and returns how many there were."""
    with db.transaction(), db.cursor() as cursor:
        cursor.execute(
            "SELECT ordinal FROM idem_once_many(%s, %s) WHERE is_new",
            (SCOPE, [credit.message_id for credit in batch]),
        )
        new = [batch[ordinal - 1] for (ordinal,) in cursor]
        with cursor.copy("COPY ledger (message_id, account, cents) FROM STDIN") as copy:
            for credit in new:
                copy.write_row((credit.message_id, credit.account, credit.cents))
    return len(new)


def main() -> None:
    """Any error ends the process, and the broker delivers what was not acknowledged again."""
    with (
        psycopg.connect(autocommit=True, prepare_threshold=None) as db,
        pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])) as broker,
    ):
        channel = broker.channel()
        # A rejected message is kept for someone to look at.
        channel.queue_declare(f"{QUEUE}.rejected", durable=True)
        channel.queue_declare(
            QUEUE,
            durable=True,
            arguments={
                "x-dead-letter-exchange": "",
                "x-dead-letter-routing-key": f"{QUEUE}.rejected",
            },
        )
        channel.basic_qos(prefetch_count=BATCH_SIZE)
        print(f"consuming {QUEUE}", flush=True)
        for batch in batches(channel):
            applied = apply(db, batch)
            # Only after the commit. A crash just before this line costs a redelivery, no more.
            channel.basic_ack(batch[-1].delivery_tag, multiple=True)
            print(f"acknowledged {len(batch)}, of which {applied} new", flush=True)


if __name__ == "__main__":
    main()
