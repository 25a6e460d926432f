"""Runs statements through psycopg. test_drivers.py describes the protocol."""

import json
import sys
from datetime import timedelta
from decimal import Decimal
from uuid import UUID

import psycopg
from psycopg.types.json import Jsonb

CONVERSIONS = {
    "array": lambda elements: [parameter(**element) for element in elements],
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "integer": int,
    "interval": lambda seconds: timedelta(seconds=float(seconds)),
    "json": lambda text: Jsonb(json.loads(text)),
    "text": str,
    "untyped": str,  # psycopg sends every str with no type.
    "uuid": UUID,
}


def parameter(kind, value):
    return None if value is None else CONVERSIONS[kind](value)


def column(value):
    return value.hex() if isinstance(value, bytes) else str(value)


with psycopg.connect(autocommit=True, prepare_threshold=None) as db:
    for line in sys.stdin:
        call = json.loads(line)
        try:
            cursor = db.execute(call["sql"], [parameter(**each) for each in call["parameters"]])
            answer = {"rows": cursor.fetchall()}
        except psycopg.Error as error:
            answer = {"sqlstate": error.sqlstate, "message": str(error)}
        print(json.dumps(answer, default=column), flush=True)
