"""Places for deliveries to go: real servers on loopback, and stand-ins for PostgREST and Google's storage."""

import base64
import hmac
import json
import os
import random
import re
import signal
import sys
import threading
import uuid
from contextlib import contextmanager
from urllib.parse import unquote, urlencode

import boto3
import requests
from commands import ROOT, program
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from servers import Process, free_port, is_listening
from websites import Answer, Website

ACCESS_KEY, SECRET_KEY = "test-access", "test-secret-of-the-bucket"


def aws_client(service, endpoint):
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    return boto3.client(service, endpoint_url=endpoint, region_name="us-east-1", **keys)


class Minio(Process):
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        settings = {
            "MINIO_ROOT_USER": ACCESS_KEY,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_DOMAIN": "s3.store.test",
        }
        command = [program("minio"), "server", folder / "objects", "--address", f"127.0.0.1:{port}"]
        super().__init__(command, folder / "log", lambda: self.has_said("API:"), env=settings | {"HOME": str(folder)})
        self.client = aws_client("s3", self.url)

    def new_bucket(self):
        """As a connector's settings."""
        self.client.create_bucket(Bucket=(name := uuid.uuid4().hex))
        return {"bucket": name, "endpoint": self.url, "access_key_id": ACCESS_KEY, "secret_access_key": SECRET_KEY}

    def objects(self, s3):
        listings = self.client.get_paginator("list_objects_v2").paginate(Bucket=s3["bucket"])
        keys = [each["Key"] for listing in listings for each in listing.get("Contents", ())]
        return {key: json.load(self.client.get_object(Bucket=s3["bucket"], Key=key)["Body"]) for key in keys}


class Azurite(Process):
    ACCOUNT, KEY = "tests", base64.b64encode(b"test-key-of-the-account").decode()

    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/{self.ACCOUNT}"
        command = [program("azurite-blob", ROOT / ".cache/azurite/node_modules/.bin"), "--blobHost", "127.0.0.1"]
        command += ["--blobPort", port, "--inMemoryPersistence", "--disableTelemetry", "--silent"]
        settings = {"AZURITE_ACCOUNTS": f"{self.ACCOUNT}:{self.KEY}", "PATH": os.environ["PATH"]}
        super().__init__(command, folder / "log", lambda: is_listening(port), env=settings, cwd=folder)

    def signature(self, permissions):
        """An account's shared access signature."""
        fields = {"sp": permissions, "ss": "b", "srt": "sco", "st": "", "se": "2099-01-01T00:00:00Z"}
        fields |= {"sip": "", "spr": "", "sv": "2019-12-12"}
        signed = "\n".join([self.ACCOUNT, *fields.values(), ""])
        fields["sig"] = base64.b64encode(hmac.digest(base64.b64decode(self.KEY), signed.encode(), "sha256"))
        return urlencode({name: value for name, value in fields.items() if value})

    def new_container(self):
        name = uuid.uuid4().hex
        requests.put(f"{self.url}/{name}?restype=container&{self.signature('wc')}", timeout=30).raise_for_status()
        return name

    def objects(self, container):
        def read(path):
            return requests.get(f"{self.url}/{container}{path}{self.signature('rl')}", timeout=30)

        names = re.findall("<Name>(.*?)</Name>", read("?restype=container&comp=list&").content.decode())
        return {name: read(f"/{name}?").json() for name in names}


class GoogleStorage(Website):
    """Uploads as the XML API's reference describes them, for one service account that signs its own tokens."""

    def __init__(self):
        super().__init__({"*": self._answer}, etags=False)
        self.objects, self._key = {}, rsa.generate_private_key(65537, 2048)
        pem = self._key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
        self.account = {
            "type": "service_account",
            "client_email": "writer@project.example",
            "private_key_id": "1",
            "private_key": pem,
        }

    def _answer(self, request):
        signed, _, signature = request.headers["Authorization"].removeprefix("Bearer ").rpartition(".")
        try:
            self._key.public_key().verify(
                base64.urlsafe_b64decode(f"{signature}=="), signed.encode(), PKCS1v15(), SHA256()
            )
        except InvalidSignature:
            return Answer("<Error><Code>AuthenticationRequired</Code></Error>", 401)
        self.objects[unquote(request.path)] = json.loads(request.body)
        return Answer(headers={"ETag": '"1"'})


class Receiver(Website):
    """Of webhooks. `taken` has the requests that it answered with a 200, in that order."""

    def __init__(self, failing_share=0, seed=1, on_taken=lambda body: None):
        super().__init__({"*": self._answer}, etags=False)
        self.failing_share, self.taken, self._on_taken = failing_share, [], on_taken
        self._random, self._lock = random.Random(seed), threading.Lock()

    def bodies(self, crawl_id=None):
        return [body for body, _ in self.taken if crawl_id in (None, body["crawl_id"])]

    def _answer(self, request):
        with self._lock:
            if self._random.random() < self.failing_share:
                return self._random.choice([500, 503, 429, None])  # None hangs up.
            self._on_taken(body := json.loads(request.body))
            self.taken.append((body, request.headers["webhook-id"]))
            return 200


class Postgrest(Website):
    """One table, `crawled_pages`, as PostgREST's reference describes inserts. It loses its first answer."""

    KEY = "anon-key-of-the-project"
    COLUMNS = frozenset({"id", "crawl_id", "url", "status", "content", "details"})

    def __init__(self):
        super().__init__({"*": self._answer}, etags=False)
        self.rows, self._lock = {}, threading.Lock()

    def _answer(self, request):
        row, headers = json.loads(request.body), request.headers
        if (headers["apikey"], headers["Authorization"]) != (self.KEY, f"Bearer {self.KEY}"):
            return Answer(json.dumps({"message": f"Invalid API key {headers['apikey']}"}), 401)
        if request.path != "/rest/v1/crawled_pages?on_conflict=id" or (row and set(row) != self.COLUMNS):
            return Answer('{"code": "PGRST205"}', 404)
        if not row:
            return 201
        with self._lock:
            if row["id"] in self.rows:
                return 201 if "resolution=ignore-duplicates" in headers["Prefer"] else 409
            self.rows[row["id"]] = row
            return 201 if len(self.rows) > 1 else None


@contextmanager
def running(command, folder, port, **options):
    """With all that it starts."""
    process = Process(command, folder / f"{port}.log", lambda: is_listening(port), start_new_session=True, **options)
    try:
        yield process.start()
    finally:
        os.killpg(process.process.pid, signal.SIGKILL)
        process.process.wait()


@contextmanager
def redis_queue(folder):
    """Its URL, and a function that gives the bodies in it."""
    import redis

    port = free_port()
    with running([program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--dir", folder], folder, port):
        client = redis.Redis("127.0.0.1", port)
        yield f"redis://127.0.0.1:{port}", lambda: [fields[b"body"] for _, fields in client.xrange("pages")]


@contextmanager
def sqs_queue(folder):
    port = free_port()
    with running([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port], folder, port):
        client = aws_client("sqs", f"http://127.0.0.1:{port}")
        url = client.create_queue(QueueName="pages")["QueueUrl"]
        assert url.startswith(f"http://127.0.0.1:{port}/")
        yield (
            url,
            lambda: [each["Body"] for each in client.receive_message(QueueUrl=url, MaxNumberOfMessages=10)["Messages"]],
        )


@contextmanager
def rabbitmq_queue(folder):
    import pika

    # Debian's wrapper on the PATH would change user and use the system's folders.
    server = program("/usr/lib/rabbitmq/bin/rabbitmq-server")
    port, names_port = free_port(), free_port()
    (folder / "plugins").write_text("[].")
    settings = {
        "NODENAME": "tests@localhost",
        "NODE_IP_ADDRESS": "127.0.0.1",
        "NODE_PORT": port,
        "DIST_PORT": free_port(),
        "MNESIA_BASE": folder / "mnesia",
        "LOG_BASE": folder / "logs",
        "ENABLED_PLUGINS_FILE": folder / "plugins",
        "SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1} -start_epmd false +sbwt none",
    }
    environment = {f"RABBITMQ_{name}": str(value) for name, value in settings.items()}
    environment |= {
        "HOME": str(folder),
        "PATH": os.environ["PATH"],
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": str(names_port),
    }
    url = f"amqp://guest:guest@127.0.0.1:{port}/%2F"

    def bodies():
        with pika.BlockingConnection(pika.URLParameters(url)) as connection:
            channel = connection.channel()
            return list(iter(lambda: channel.basic_get("pages", auto_ack=True)[2], None))

    with (
        running([program("epmd")], folder, names_port, env=environment),
        running([server], folder, port, env=environment),
    ):
        yield url, bodies
