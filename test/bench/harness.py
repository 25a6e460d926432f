"""What the benchmarks share: a database with both sides in it, and Markdown tables."""

import os
import statistics
import subprocess
from pathlib import Path

import psycopg

HERE = Path(__file__).parent
SCALE = float(os.environ.get("BENCH_SCALE", "1"))
EMPTY = """TRUNCATE idem.keys, idem.payments, base.keys, base.tokens, base.locks, base.payments,
    app.sales, base.sales, app.orders, base.orders, app.accounts, base.accounts,
    app.docs, base.docs, idem.refunds, base.refunds, base.attempts"""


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
    """Makes the database that every later connection, pgbench's too, will use."""
    admin = ["--maintenance-db=postgres", name]
    subprocess.run(["dropdb", "--if-exists", *admin], check=True, stderr=subprocess.DEVNULL)
    subprocess.run(["createdb", *admin], check=True)
    os.environ["PGDATABASE"] = name
    db = connect()
    db.execute("CREATE EXTENSION idempotency")
    for script in ("baseline.sql", "fixture.sql"):
        db.execute((HERE / script).read_text())
    return db


def value(db, query, *params):
    return db.execute(query, params or None).fetchone()[0]


def side_by_side(rounds, ours, base, before_round=lambda: None):
    """Returns the median of each side, which take turns to go first."""
    figures = {ours: [], base: []}
    for number in range(rounds):
        before_round()
        for side in (ours, base) if number % 2 else (base, ours):
            figures[side].append(side())
    return statistics.median(figures[ours]), statistics.median(figures[base])


def table(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells):
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)
