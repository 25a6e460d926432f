"""Runs clients against a cluster under faults, then checks their history. See docs/torture.md."""

import argparse
import multiprocessing
import random
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from checker import check
from client import Client, Shared
from cluster import Cluster
from faults import Faults, maintain
from servers import wait_until
from workloads import start_job


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    for directory in ("work", "logs"):
        parser.add_argument(f"--{directory}", type=Path, required=True)
    for number in ("operations", "faults", "clients", "seed"):
        parser.add_argument(f"--{number}", type=int, required=True)
    return parser.parse_args()


def run_client(number, seed, conninfo, shared, path):
    with open(path, "w") as history:
        Client(number, seed, conninfo, shared, history).run(start_job)


def wait_for_progress(shared, clients, target):
    while (reached := shared.progress()) < target:
        if not all(client.is_alive() for client in clients):
            raise RuntimeError("a client died")
        wait_until(lambda: shared.progress() > reached, "any client to get an answer")
        time.sleep(0.02)


def listed(counts):
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))


def torture(cluster, options, histories):
    """Spreads the faults evenly over the operations, and returns the errors of maintenance."""
    shared = Shared(options.clients)
    clients = [
        multiprocessing.Process(
            target=run_client,
            daemon=True,
            args=(number, options.seed, cluster.conninfo, shared, history),
        )
        for number, history in enumerate(histories)
    ]
    for client in clients:
        client.start()

    faults = Faults(cluster, shared, clients, random.Random(options.seed))
    apart = options.operations // (options.faults + 1)
    started = time.monotonic()
    with ThreadPoolExecutor() as background:
        maintenance = background.submit(maintain, cluster, shared, apart)
        try:
            for number in range(1, options.faults + 2):
                wait_for_progress(
                    shared, clients, max(number * apart, shared.progress() + apart // 4)
                )
                if number <= options.faults:
                    faults.inject_next()
                if number % 10 == 0:
                    print(f"{time.monotonic() - started:5.0f} s: {shared.progress():,} operations")
            wait_for_progress(shared, clients, options.operations)
        except BaseException:
            cluster.primary.crash()  # or maintenance could wait on it for ever
            raise
        finally:
            shared.stop.value = True

    wait_until(lambda: all(client.exitcode is not None for client in clients), "clients to stop")
    if any(client.exitcode for client in clients):
        raise RuntimeError("a client died")
    print(
        f"{shared.progress():,} operations by {options.clients} clients"
        f" in {time.monotonic() - started:.0f} s, seed {options.seed}"
    )
    print(f"{faults.done.total()} faults: {listed(faults.done)}")
    tasks, errors = maintenance.result()
    print(f"maintenance: {listed(tasks)}")
    return errors


def main():
    options = parse_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwind, which stops the servers
    histories = [options.logs / f"history{number}.tsv" for number in range(options.clients)]
    with Cluster(options.work, options.logs) as cluster:
        with cluster.connect() as connection:
            connection.execute((Path(__file__).parent / "workloads.sql").read_text())
        maintenance_errors = torture(cluster, options, histories)
        # A backend whose client hung up may still be committing.
        wait_until(
            lambda: (
                not cluster.value(
                    "SELECT true FROM pg_stat_activity WHERE application_name = 'client'"
                )
            ),
            "backends to exit",
        )
        return 0 if check(cluster, histories, maintenance_errors) else 1


if __name__ == "__main__":
    sys.exit(main())
