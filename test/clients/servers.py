"""Throwaway servers on free loopback ports, stopped when the tests end.

JDBC cannot use the private socket of test/run's PostgreSQL, so there is another one here.
Other users of the machine can reach loopback, so each server asks for a random password.
"""

import atexit
import contextlib
import functools
import os
import secrets
import signal
import socket
import subprocess
import time
from pathlib import Path

import psycopg

HOST = "127.0.0.1"
PASSWORD = secrets.token_hex()
OWNER = "shop"  # Owns the databases, and is no superuser.
POOL_SIZE = 3
WORK = Path(os.environ["WORK"])
LOGS = Path(os.environ["OUTPUT"]) / "clients"
EXAMPLES = Path("docs/examples")


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waiting until {what}; see test/output/clients")
        time.sleep(0.02)
    return result


_ports_given = set()


def free_port():
    while True:
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        if port not in _ports_given:
            _ports_given.add(port)
            return port


class Process(subprocess.Popen):
    """Logs to test/output/clients/NAME.log, and leads a process group of its own."""

    def __init__(self, name, command, env=None, stop_signal=signal.SIGKILL):
        self.log = LOGS / f"{name}.log"
        self.stop_signal = stop_signal
        with self.log.open("w") as log:
            super().__init__(
                command,
                env=os.environ | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        atexit.register(self.stop)

    def stop(self):
        if self.poll() is None:
            os.killpg(self.pid, self.stop_signal)
            self.wait()

    def wait_for(self, text):
        def has_said():
            ended = self.poll() is not None
            said = self.log.read_text()
            if ended and text not in said:
                raise RuntimeError(f"{self.args[0]} ended:\n{said}")
            return text in said

        wait_until(has_said, f"{self.log.name} says {text!r}")
        return self


def libpq_variables(port, database, user=OWNER):
    return {
        "PGHOST": HOST,
        "PGPORT": str(port),
        "PGDATABASE": database,
        "PGUSER": user,
        "PGPASSWORD": PASSWORD,
    }


def jdbc_url(port, database):
    return f"jdbc:postgresql://{HOST}:{port}/{database}?user={OWNER}&password={PASSWORD}"


def connect(database, user=OWNER, port=None):
    return psycopg.connect(
        host=HOST,
        port=port or postgresql(),
        dbname=database,
        user=user,
        password=PASSWORD,
        autocommit=True,
        prepare_threshold=None,
    )


def new_database(name, schema=""):
    """Returns the owner's connection to a database that has the extension and the schema."""
    with connect("postgres", "postgres") as db:
        db.execute(f"CREATE DATABASE {name} OWNER {OWNER}")
    with connect(name, "postgres") as db:
        db.execute("CREATE EXTENSION idempotency")
    db = connect(name)
    db.execute(schema)
    atexit.register(db.close)
    return db


def blocked_by(db):
    """Counts the backends that wait for a lock which this connection holds."""
    return db.execute(
        "SELECT count(*) FROM pg_locks"
        " WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"
    ).fetchone()[0]


@functools.cache
def postgresql():
    port, data, password = free_port(), WORK / "clients-data", WORK / "clients-password"
    password.write_text(PASSWORD)
    subprocess.run(
        ["initdb", "-U", "postgres", "-A", "scram-sha-256", f"--pwfile={password}"]
        + ["-E", "UTF8", "--no-locale", "--no-sync", data],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    command = ["postgres", "-D", data, "-h", HOST, "-p", str(port), "-k", ""]
    Process("postgresql", command, stop_signal=signal.SIGQUIT).wait_for("ready to accept")
    with connect("postgres", "postgres", port) as db:
        db.execute(f"CREATE ROLE {OWNER} LOGIN PASSWORD '{PASSWORD}'")
        db.execute("CREATE ROLE app")
    return port


@functools.cache
def pgbouncer():
    port, users, config = free_port(), WORK / "pgbouncer-users", WORK / "pgbouncer.ini"
    users.write_text(f'"{OWNER}" "{PASSWORD}"\n')
    config.write_text(f"""[databases]
* = host={HOST} port={postgresql()}
[pgbouncer]
listen_addr = {HOST}
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {users}
pool_mode = transaction
default_pool_size = {POOL_SIZE}
server_round_robin = 1
ignore_startup_parameters = extra_float_digits
""")
    Process("pgbouncer", ["/usr/sbin/pgbouncer", config]).wait_for("process up")
    return port


def fill_pool(database):
    """Opens every server connection, so that PgBouncer gives each transaction the next one."""
    with contextlib.ExitStack() as stack:
        for _ in range(POOL_SIZE):
            db = stack.enter_context(connect(database, port=pgbouncer()))
            stack.enter_context(db.transaction())


@functools.cache
def rabbitmq():
    """Returns the URL of a broker that has no plugins, and a port mapper of its own."""
    home, port, mapper_port = WORK / "rabbitmq", free_port(), free_port()
    home.mkdir()
    (home / "plugins").write_text("[].")
    (home / "rabbitmq.conf").write_text(f"""listeners.tcp.1 = {HOST}:{port}
distribution.listener.interface = {HOST}
default_user = {OWNER}
default_pass = {PASSWORD}
""")
    env = {
        "HOME": str(home),
        "ERL_EPMD_ADDRESS": HOST,
        "ERL_EPMD_PORT": str(mapper_port),
        "RABBITMQ_CONF_ENV_FILE": os.devnull,
        "RABBITMQ_CONFIG_FILE": str(home / "rabbitmq.conf"),
        "RABBITMQ_ADVANCED_CONFIG_FILE": str(home / "advanced.config"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(home / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(home / "data"),
        "RABBITMQ_LOG_BASE": str(home),
        "RABBITMQ_LOGS": "-",
        "RABBITMQ_NODENAME": "rabbit@localhost",
        "RABBITMQ_DIST_PORT": str(free_port()),
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1}",
    }
    # Left to itself, Erlang would start the port mapper as a daemon that outlives the tests.
    Process("epmd", ["epmd", "-d"], env).wait_for("epmd running")
    broker = Process("rabbitmq", ["/usr/lib/rabbitmq/bin/rabbitmq-server"], env)
    broker.wait_for("Server startup complete")
    return f"amqp://{OWNER}:{PASSWORD}@{HOST}:{port}"
