"""What the benchmarks share: a database with both sides in it, and Markdown tables."""

import os
import statistics
import subprocess
from pathlib import Path

import psycopg

HERE = Path(__file__).parent
SCALE = float(os.environ.get("BENCH_SCALE", "1"))
EMPTY_BUT_KEYS = """TRUNCATE idem.payments, idem.refunds,
    base.tokens, base.locks, base.payments, base.refunds,
    base.attempts, app.sales, base.sales, app.orders, base.orders, app.accounts, base.accounts,
    app.docs, base.docs, app.parcels, base.parcels"""
EMPTY = EMPTY_BUT_KEYS + ", idem.keys, base.keys"
SIZES = {"100 B": 100, "10 kB": 10_000, "1 MB": 1_000_000}
KEYS = {"random": "gen_random_uuid()::text", "ordered": "lpad(n::text, 26, '0')"}


def both(statement):
    """The statement for each side's schema."""
    return statement.format("app") + "; " + statement.format("base")


def scaled(count):
    return max(1, int(count * SCALE))


def selected(cases):
    """Keeps the cases whose name contains $BENCH_CASE."""
    return [case for case in cases if os.environ.get("BENCH_CASE", "") in case.name]


def connect():
    return psycopg.connect(autocommit=True, prepare_threshold=None)


def fresh_database(name):
    """Makes the database that every later connection will use."""
    admin = ["--maintenance-db=postgres", name]
    subprocess.run(["dropdb", "--if-exists", *admin], check=True, stderr=subprocess.DEVNULL)
    subprocess.run(["createdb", *admin], check=True)
    os.environ["PGDATABASE"] = name
    db = connect()
    db.execute("CREATE EXTENSION idempotency")
    for script in ("baseline.sql", "fixture.sql", "counterparts.sql"):
        db.execute((HERE / script).read_text())
    db.execute("CREATE TEMP TABLE input (n bigint, key text, request jsonb)")
    db.execute("ALTER TABLE input ALTER request SET STORAGE EXTERNAL")
    return db


def value(db, query, *params):
    return db.execute(query, params or None).fetchone()[0]


def take_turns(sides, rounds, measure):
    """Returns measure(side, round) of both sides for each round. They take turns to go first."""
    pairs = []
    for number in range(rounds):
        figures = {
            index: measure(sides[index], number) for index in ((0, 1) if number % 2 else (1, 0))
        }
        pairs.append((figures[0], figures[1]))
    return pairs


def speedup(times):
    """The machine's speed drifts, so each round is compared with itself."""
    return statistics.median(base / ours for ours, base in times)


def table(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells):
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)
