"""Real PostgreSQL, Redis and S3 servers, on the loopback address and in a folder of their own."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from .installation import ROOT, free_port, is_running, wait_for

POSTGRES = next(Path("/usr/lib/postgresql").glob("*/bin"), None)
WEED = shutil.which("weed", path=os.pathsep.join([str(ROOT / ".venv/seaweedfs/bin"), os.environ.get("PATH", "")]))
ARE_INSTALLED = bool(POSTGRES and shutil.which("redis-server") and WEED)
_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


class Server:
    owner = None

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.port, self.process = folder, free_port(), None
        if self.owner:
            shutil.chown(folder, self.owner)

    def launch(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = psutil.Popen(list(map(str, self.command())), cwd=self.folder, user=self.owner, **quiet)

    def wait(self):
        def is_ready():
            assert self.process.poll() is None, f"{type(self).__name__} ended with {self.process.returncode}"
            return self.answers()

        wait_for(is_ready)

    def start(self):
        self.launch()
        self.wait()

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def kill(self):
        if self.process and self.process.poll() is None:
            self.process.suspend()
            processes = [self.process, *self.process.children()]
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()
            wait_for(lambda: not any(map(is_running, processes)))


class Postgres(Server):
    owner = "postgres" if _IS_ROOT else None  # it refuses to run as root

    def __init__(self, folder, durable):
        super().__init__(folder)
        # Tests roll their rows back, so autovacuum would find every table empty and have queries planned for that.
        self.options = [] if durable else ["-F", "-c", "autovacuum=off"]
        create = [POSTGRES / "initdb", "-U", "mill", "-E", "UTF8", "--no-sync", "db"]
        if not (folder / "db").exists():
            subprocess.run(create, check=True, capture_output=True, cwd=folder, user=self.owner)

    def command(self):
        return [POSTGRES / "postgres", "-D", "db", "-k", "", "-h", "127.0.0.1", "-p", self.port, *self.options]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True
        return False

    def url(self, name):
        return f"postgres://mill@127.0.0.1:{self.port}/{name}"

    def new_database(self, name):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    def command(self):
        return ["redis-server", "--save", "", "--bind", "127.0.0.1", "--port", self.port]


class SeaweedFS(Server):
    BUCKET = "boards"

    def __init__(self, folder):
        super().__init__(folder)
        self.keys = {"S3_ACCESS_KEY": "mill", "S3_SECRET_KEY": secrets.token_hex()}
        credentials = [{"accessKey": "mill", "secretKey": self.keys["S3_SECRET_KEY"]}]
        identity = {"name": "mill", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = "master.port", "volume.port", "filer.port"
        self.ports = {name: free_port() for name in (*parts, *(f"{part}.grpc" for part in (*parts, "s3.port")))}

    def command(self):
        options = self.ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1000,
            "volume.max": 100,
            "volume.minFreeSpace": "0",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
        }
        return [WEED, "server", *(f"-{name}={value}" for name, value in options.items())]

    def answers(self):
        """Its port opens before it can store anything."""
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError

        if not super().answers():
            return False
        client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{self.port}",
            aws_access_key_id=self.keys["S3_ACCESS_KEY"],
            aws_secret_access_key=self.keys["S3_SECRET_KEY"],
            config=Config(defaults_mode="standard", retries={"total_max_attempts": 1}),
        )
        with suppress(BotoCoreError, ClientError):
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=self.BUCKET)
            return bool(client.put_object(Bucket=self.BUCKET, Key="ready", Body=secrets.token_bytes(4096)))
        return False


class Servers:
    def __init__(self, folder, durable=False):
        folder.chmod(0o711)
        self.postgres, self.redis = Postgres(folder / "postgres", durable), Redis(folder / "redis")
        self.s3, self.count = SeaweedFS(folder / "s3"), 0
        self.all = self.s3, self.postgres, self.redis

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *error):
        with suppress(psutil.NoSuchProcess):
            self.postgres.stop()  # which frees its shared memory
        self.kill()

    def start(self):
        for server in self.all:
            server.launch()
        for server in self.all:
            server.wait()

    def kill(self):
        for server in self.all:
            server.kill()

    def new_environment(self):
        """For one more installation, with a database, a broker and a file store of its own."""
        self.count += 1
        return self.s3.keys | {
            "DATABASE_URL": self.postgres.new_database(f"mill{self.count}"),
            "REDIS_URL": f"redis://127.0.0.1:{self.redis.port}/{self.count % 16}",
            "S3_URL": f"http://127.0.0.1:{self.s3.port}/{self.s3.BUCKET}/mill{self.count}",
        }
