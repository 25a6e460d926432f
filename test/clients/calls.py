"""The calls that every driver makes, and the answers that it must get.

Each call commits by itself. test_drivers.py fails if a function is missing here.
"""

from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from uuid import UUID, uuid4

SCHEMA = """
CREATE TABLE orders (
    id bigint PRIMARY KEY, status text NOT NULL DEFAULT 'UNPAID', version bigint NOT NULL DEFAULT 1,
    amount numeric(12, 2) NOT NULL DEFAULT 99.90, currency text DEFAULT 'CNY', note text);
INSERT INTO orders (id) SELECT generate_series(1, 4);

CREATE TABLE parcels (id uuid PRIMARY KEY, status text NOT NULL);
INSERT INTO parcels VALUES ('00000000-0000-0000-0000-000000000001', 'PACKED');

CREATE TABLE lines (shop integer, number text, status text NOT NULL, PRIMARY KEY (shop, number));
INSERT INTO lines VALUES (1, 'A1', 'OPEN');

CREATE TABLE accounts (id integer PRIMARY KEY, balance numeric(12, 2) NOT NULL);
INSERT INTO accounts VALUES (1, 100), (70000, 0);

CREATE FUNCTION quote(quantity integer, price numeric) RETURNS numeric RETURN quantity * price;
"""

MINUTE = timedelta(minutes=1)
NO_WAIT = timedelta(0)
AWKWARD_TEXT = "订单 'a\\b\" ?%s$1; --"


class Raised(Exception):
    def __init__(self, sqlstate, message):
        super().__init__(f"{sqlstate}: {message}")
        self.sqlstate = sqlstate


@contextmanager
def raises(sqlstate):
    try:
        yield
    except Raised as error:
        if error.sqlstate != sqlstate:
            raise
    else:
        raise AssertionError(f"expected {sqlstate}")


def same(actual, expected):
    """Drivers differ in whether a number comes as a number or as a string."""
    if type(expected) in (int, Decimal):
        return Decimal(str(actual)) == expected
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    return actual == expected


def one(rows, **expected):
    (row,) = rows
    assert all(same(getattr(row, name), value) for name, value in expected.items()), row
    return row


def claims(idem):
    key = {"scope": "claims", "key": AWKWARD_TEXT, "tenant": "7"}
    request = key | {"request": {"sku": AWKWARD_TEXT}, "request_body": b"\0\xff"}
    attempt = request | {"ttl": 60 * MINUTE, "lease": MINUTE, "nonce": uuid4()}
    ticket = one(idem.claim(**attempt, wait=MINUTE), acquired=True, outcome="new").ticket
    one(idem.try_claim(**attempt), acquired=True, ticket=ticket)
    one(idem.try_claim(**request), acquired=False, outcome="in_progress")
    with raises("ID001"):
        idem.claim(**request, wait=NO_WAIT)
    with raises("ID002"):
        idem.claim(**key, request={"sku": "another"})

    assert idem.hold(ticket=ticket) is True
    assert idem.extend(ticket=ticket, lease=2 * MINUTE)
    assert idem.checkpoint(ticket=ticket, step="sent", data={"n": 1}) == {"sent": {"n": 1}}
    assert idem.release(ticket=ticket) is True
    with raises("ID003"):
        idem.finish(ticket=ticket)

    recovered = idem.claim(**request)
    ticket = one(recovered, outcome="recovered", attempt=2, progress={"sent": {"n": 1}}).ticket
    response, body = {"note": AWKWARD_TEXT}, bytes(range(256))
    assert idem.finish(ticket=ticket, response=response, body=body) == response
    with raises("ID004"):
        idem.finish(ticket=ticket)
    one(idem.claim(**request), outcome="replayed", response=response, body=body.hex())
    one(idem.get(**key), state="finished", response=response)
    assert idem.forget(**key) is True
    assert idem.get(**key) == []


def one_call(idem):
    options = {"ttl": MINUTE, "tenant": "7", "wait": MINUTE}
    call = {"scope": "run", "key": "k", "handler": "quote", "request": {"quantity": 3}}
    for replayed in (False, True):
        one(idem.run(**call, args={"price": 5}, **options), response=15, replayed=replayed)

    assert idem.once(scope="once", key="seen", **options) is True
    assert idem.once(scope="once", key="seen", **options) is False
    rows = idem.once_many(scope="once", keys=["a,b", "seen", "NULL", "a,b"], **options)
    assert [(row.ordinal, row.key, row.is_new) for row in rows] == [
        (1, "a,b", True),
        (2, "seen", False),
        (3, "NULL", True),
        (4, "a,b", False),
    ]

    assert UUID(idem.key(parts=[7, 42])) == UUID(idem.key(parts=["7", "42"]))
    assert idem.key(parts=[7, 42]) != idem.key(parts=[74, 2])
    assert idem.http_key(header='"click-1"') == "click-1"


def tokens(idem):
    form = {"scope": "tokens", "tenant": "7"}
    token = idem.issue_token(**form, ttl=MINUTE)
    with raises("ID011"):
        idem.consume_token(scope="another", token=token)
    assert idem.consume_token(**form, token=token, wait=MINUTE) is True
    assert idem.try_consume_token(**form, token=token) == "used"
    with raises("ID009"):
        idem.consume_token(**form, token=token)


def locks(idem):
    first = one(idem.lock(name="job", lease=MINUTE, nonce=uuid4(), wait=MINUTE), acquired=True)
    one(idem.try_lock(name="job", lease=MINUTE, nonce=uuid4()), acquired=False)
    assert idem.extend(ticket=first.ticket, lease=MINUTE)
    assert idem.release(ticket=first.ticket) is True
    second = one(idem.try_lock(name="job", lease=MINUTE), acquired=True)
    assert int(second.fence) > int(first.fence)


def rows(idem):
    insert = {"tbl": "orders", "unique_by": ["id"]}
    one(idem.insert(**insert, data={"id": 9, "note": "a"}), inserted=True)
    one(idem.insert(**insert, data={"id": 9, "note": "b"}), inserted=False, differs=["note"])

    order = {"tbl": "orders", "id": 1}
    close = order | {"expected": "DRAFT", "also_from": ["UNPAID"], "target": "CLOSED"}
    columns = {"id_column": "id", "status_column": "status", "version_column": "version"}
    assert idem.transition(**close, changes={"note": "late"}, version=1, **columns) is True
    one(idem.try_transition(**close, **columns), outcome="already", current_version=2)
    with raises("ID006"):
        idem.transition(**order, expected="UNPAID", target="PAID")
    assert same(idem.update(**order, version=2, changes={"note": "edited"}), 3)
    with raises("ID007"):
        idem.update(**order, version=2, changes={"note": "lost"})
    with raises("ID005"):
        idem.update(tbl="orders", id=404, version=1, changes={"note": "none"})


def other_kinds_of_id(idem):
    parcel = UUID(int=1)
    assert idem.transition(tbl="parcels", id=parcel, expected="PACKED", target="SENT") is True
    assert idem.transition(tbl="parcels", id=str(parcel), expected="SENT", target="LOST") is True
    line = {"shop": 1, "number": "A1"}
    assert idem.transition(tbl="lines", id=line, expected="OPEN", target="DONE") is True


def machines(idem):
    assert idem.machine_define(tbl="lines", edges={"OPEN": ["DONE"]}, initial=["OPEN"]) is True
    assert "DONE" in idem.machine_diagram(tbl="lines")
    assert idem.machine_drop(tbl="lines") is True


def balances(idem):
    # psycopg sends 1 as a smallint and 70000 as an integer.
    balance = {"scope": "balances", "tbl": "accounts", "col": "balance"}
    for applied in (True, False):
        fee = idem.adjust(**balance, key="fee", id=1, delta=Decimal("-0.10"), minimum=0)
        one(fee, applied=applied, balance=Decimal("99.90"))
    with raises("ID008"):
        idem.adjust(**balance, key="too much", id=1, delta=-1000)
    gifts = idem.adjust_many(**balance, key="gifts", ids=[1, 70000], deltas=[1, 2])
    one(gifts, applied=True, balances=[Decimal("100.90"), 2])
    rent = idem.transfer(**balance, key="rent", from_id=1, to_id=70000, amount=Decimal("50.90"))
    one(rent, applied=True, from_balance=50, to_balance=Decimal("52.90"))


def payments(idem):
    flow, price = {"flow": "checkout"}, Decimal("99.90")
    order = flow | {"order_id": 2}
    states = {"unpaid": "UNPAID", "paid": "PAID", "refunded": "REFUNDED"}
    assert idem.pay_setup(**flow, tbl="orders", **states, currency_column="currency") is True

    declined = one(idem.pay_begin(**order, lease=MINUTE), outcome="new", amount=price).payment_id
    assert idem.pay_fail(**order, payment_id=declined, reason="no funds") is True
    assert one(idem.pay_begin(**order), outcome="new", currency="CNY").payment_id != declined
    money = order | {"amount": price, "currency": "cny"}
    one(idem.pay_confirm(**money, provider_ref="ch_1", changes={"note": "card"}), applied=True)
    one(idem.pay_confirm(**money, provider_ref="ch_1"), applied=False, outcome="duplicate")
    one(idem.pay_confirm(**money, provider_ref="ch_2"), outcome="second_payment")
    assert idem.pay_resolve(**flow, provider_ref="ch_2", note="returned in cash") is True

    refund = flow | {"provider_ref": "ch_1", "amount": 60}
    failed = one(idem.refund_begin(**refund, key="first", lease=MINUTE), acquired=True).refund_id
    assert idem.refund_fail(**flow, refund_id=failed, reason="card expired") is True
    paid_out = one(idem.refund_begin(**refund, key="second"), acquired=True).refund_id
    assert idem.refund_confirm(**flow, refund_id=paid_out) is True
    found = idem.pay_get(**flow, order_id="2")
    one([row for row in found if row.provider_ref == "ch_1"], refundable=Decimal("39.90"))


def upkeep(idem):
    assert idem.grant(role="app") is True
    assert idem.revoke(role="app") is True
    assert idem.once(scope="upkeep", key="brief", ttl=timedelta(microseconds=100)) is True
    assert int(idem.purge(max_rows=10)) in (0, 1)  # The background purge may come first.


STORIES = [
    claims,
    one_call,
    tokens,
    locks,
    rows,
    other_kinds_of_id,
    machines,
    balances,
    payments,
    upkeep,
]
