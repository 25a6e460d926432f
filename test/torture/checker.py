"""Holds the clients' history against the tables. The rules are the views in checks.sql."""

import re
from pathlib import Path

import psycopg

# Signal 9 is one of the faults. Any other death of a backend is the product's.
LOG_ALARM = re.compile(r"PANIC|TRAP|terminated by signal (?!9:)|WARNING: .*(leak|not closed)")
EXAMPLES = 5


def load_history(connection, histories):
    connection.execute("SET work_mem = '128MB'")
    connection.execute((Path(__file__).parent / "checks.sql").read_text())
    with connection.cursor().copy("COPY history FROM STDIN (NULL '')") as copy:
        for history in histories:
            copy.write(history.read_bytes())
    connection.execute("ANALYZE")


def print_outcomes(connection):
    for function, outcomes in connection.execute("SELECT * FROM outcomes"):
        print(f"  {function:22} {outcomes}")


def report(rule, examples):
    print(f"{'FAILED' if examples else 'ok':6} {rule}")
    for example in examples[:EXAMPLES]:
        print(f"         {example}")
    return not examples


def violations(connection, view):
    """amcheck reports some damage by raising an error."""
    try:
        return [row for (row,) in connection.execute(f"SELECT to_json(v)::text FROM {view} v")]
    except psycopg.Error as error:
        return [str(error)]


def check(cluster, histories, maintenance_errors):
    """Prints a line for each rule, and returns whether all of them hold."""
    with cluster.connect() as connection:
        load_history(connection, histories)
        print_outcomes(connection)
        views = connection.execute(
            "SELECT oid::regclass::text AS view, obj_description(oid, 'pg_class') FROM pg_class"
            " WHERE relnamespace = 'violation'::regnamespace ORDER BY oid"
        ).fetchall()
        results = [report(rule, violations(connection, view)) for view, rule in views]

    alarms = [
        line
        for server in (cluster.primary, cluster.standby)
        for line in server.log.read_text(errors="replace").splitlines()
        if LOG_ALARM.search(line)
    ]
    results.append(report("no server crashed or leaked by itself", alarms))
    results.append(report("purge, VACUUM and REINDEX raised no error", maintenance_errors))
    return all(results)
