"""Real PostgreSQL, PgBouncer, Redis and S3 servers on spare loopback ports."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import botocore.exceptions
import botocore.session
import psycopg
import pytest
import redis

from tests.servers import Process, free_port, wait_until


def program(name):
    """Where a program is, or a skip. Debian keeps PostgreSQL's own off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, debian)]))
    return found or pytest.skip(f"needs {name}: see docs/development.md")


class Postgres:
    def __init__(self, folder, fsync):
        self._folder, self._fsync, self.port = folder, fsync, free_port()
        self._bin = Path(program("initdb")).resolve().parent
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--auth=trust", "--username=parkstill", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "--log", self._folder / "log")

    @property
    def pid(self):
        return int((self._folder / "data" / "postmaster.pid").read_text().split()[0])

    def crash(self):
        """Stops with no checkpoint, so the next start has to recover."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def url(self, database):
        return f"postgresql://parkstill@127.0.0.1:{self.port}/{database}"

    def new_database(self, copy_of="template1"):
        """Gives the address of an empty database, or of a copy of the one at another address."""
        name = f"test_{secrets.token_hex(6)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.rpartition('/')[2]}")
        return self.url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, name, *arguments):
        subprocess.run(
            [self._bin / name, *arguments, "-D", self._folder / "data"],
            user=self._user,
            cwd=self._folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )


@contextmanager
def running_postgres(fsync=False):
    """Without `fsync`, commits outlive a crash of PostgreSQL but not of the machine."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users.
        postgres = Postgres(Path(folder), fsync)
        postgres.start()
        try:
            yield postgres
        finally:
            with suppress(subprocess.CalledProcessError):
                postgres.crash()


@contextmanager
def running_pgbouncer(postgres, url):
    """Gives the address of a PgBouncer that shares one connection to `url` between transactions."""
    port, database = free_port(), url.rpartition("/")[2]
    with tempfile.TemporaryDirectory() as name:
        settings = Path(name) / "pgbouncer.ini"
        settings.write_text(
            f"[databases]\n{database} = host=127.0.0.1 port={postgres.port} user=parkstill\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        user = ["--user=postgres"] if os.geteuid() == 0 else []  # It refuses to run as root.
        pooled = f"postgresql://parkstill@127.0.0.1:{port}/{database}"

        def answers():
            with suppress(psycopg.OperationalError), psycopg.connect(pooled):
                return True

        process = Process([program("pgbouncer"), *user, settings], Path(name) / "log")
        try:
            wait_until(answers, 30)
            yield pooled
        finally:
            process.kill()


@contextmanager
def running_redis(folder):
    """Gives the process and its address. It saves nothing, so it restarts empty."""
    port = free_port()
    arguments = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with Process(arguments, folder / "redis.log") as process, redis.Redis(port=port) as client:

        def answers():
            with suppress(redis.ConnectionError):
                return client.ping()

        wait_until(answers)
        yield process, f"redis://127.0.0.1:{port}/0"


@contextmanager
def running_s3(folder):
    """SeaweedFS with a bucket named `parkstill`. Gives a client and the variables that reach it."""
    key, secret, port = "parkstill", secrets.token_hex(16), free_port()
    variables = {
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    ports = [f"-s3.port={port}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0"]
    for part in ("master.", "volume.", "filer."):
        ports += [f"-{part}port={free_port()}", f"-{part}port.grpc={free_port()}"]
    arguments = [program("weed"), "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    arguments += [
        f"-dir={folder}",
        "-master.volumeSizeLimitMB=64",
        "-master.telemetry=false",
        *ports,
    ]
    client = botocore.session.Session().create_client(
        "s3", "us-east-1", endpoint_url=variables["AWS_ENDPOINT_URL"],
        aws_access_key_id=key, aws_secret_access_key=secret,
    )  # fmt: skip

    def has_bucket():
        with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return client.create_bucket(Bucket="parkstill")

    process = Process(arguments, folder / "s3.log", **variables)
    try:
        wait_until(has_bucket)
        yield client, variables
    finally:
        client.close()
        process.kill()
