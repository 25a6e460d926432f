"""Throwaway servers for the suites in Python, on sockets in a private directory."""

import subprocess
import time

import psycopg


def wait_until(condition, what, timeout=180):
    """Polls a condition, which counts as false while its server is away."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        try:
            if condition():
                return
        except psycopg.OperationalError:
            pass
        time.sleep(0.02)
    raise TimeoutError(f"gave up waiting for {what}")


def run(*command):
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)


class Server:
    def __init__(self, work, logs, port):
        self.port = port
        self.data = work / f"data{port}"
        self.log = logs / f"server{port}.log"

    def create(self, settings=""):
        run("initdb", "-D", self.data, "-U", "postgres", "-A", "trust", "--no-sync")
        with open(self.data / "postgresql.conf", "a") as conf:
            conf.write(f"listen_addresses = ''\nunix_socket_directories = '{self.data.parent}'\n")
            conf.write(settings)

    def start(self):
        run("pg_ctl", "start", "-D", self.data, "-l", self.log, "-o", f"-p {self.port}")

    def crash(self):
        if (self.data / "postmaster.pid").exists():
            run("pg_ctl", "stop", "-D", self.data, "-m", "immediate")
