"""Checks each webhook's signature and pushes it into SQS, a Redis stream or RabbitMQ.

python receiver.py PORT, with SITEWELL_API_KEY and QUEUE_URL set. QUEUE_URL is redis://..., amqp://... or an SQS
queue's URL, and needs the package redis, pika or boto3. A message can come twice, with the same id.
"""

import hmac
import sys
import time
from collections.abc import Callable
from os import environ
from typing import Annotated

import uvicorn
from fastapi import FastAPI, Header, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

QUEUE_NAME = "pages"
OLDEST_SECONDS = 300

Push = Callable[[str, bytes], object]


def to_redis(url: str) -> Push:
    import redis

    client = redis.Redis.from_url(url)
    return lambda message_id, body: client.xadd(QUEUE_NAME, {"id": message_id, "body": body})


def to_rabbitmq(url: str) -> Push:
    import pika

    def push(message_id: str, body: bytes) -> None:
        with pika.BlockingConnection(pika.URLParameters(url)) as connection:  # One cannot be shared by threads.
            channel = connection.channel()
            channel.queue_declare(QUEUE_NAME, durable=True)
            channel.confirm_delivery()
            channel.basic_publish("", QUEUE_NAME, body, pika.BasicProperties(message_id=message_id, delivery_mode=2))

    return push


def to_sqs(url: str) -> Push:
    import boto3

    client = boto3.client("sqs", endpoint_url="/".join(url.split("/")[:3]))
    return lambda message_id, body: client.send_message(
        QueueUrl=url,
        MessageBody=body.decode(),
        MessageAttributes={"id": {"DataType": "String", "StringValue": message_id}},
    )


def is_genuine(signature: str, body: bytes) -> bool:
    seconds, _, given = signature.removeprefix("t=").partition(",v1=")
    expected = hmac.new(environ["SITEWELL_API_KEY"].encode(), f"{seconds}.".encode() + body, "sha256").hexdigest()
    return hmac.compare_digest(given.encode(), expected.encode()) and abs(time.time() - int(seconds)) < OLDEST_SECONDS


queue_url = environ["QUEUE_URL"]
push = {"redi": to_redis, "amqp": to_rabbitmq}.get(queue_url[:4], to_sqs)(queue_url)
app = FastAPI()


@app.post("/", status_code=204)
async def receive(
    request: Request, x_spider_signature: Annotated[str, Header()], webhook_id: Annotated[str, Header()]
) -> None:
    if not is_genuine(x_spider_signature, body := await request.body()):
        raise HTTPException(401)
    await run_in_threadpool(push, webhook_id, body)  # Only a queued message is answered for; any other comes again.


uvicorn.run(app, host=environ.get("HOST", "127.0.0.1"), port=int(sys.argv[1]))
