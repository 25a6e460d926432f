"""Each public function beside its hand-written counterpart.

A side is one call, or two that a user makes in turn. In a call, KEY, ROW and DOC stand for a
new key, a new row number and a JSON document, and PREV for the first call's result. A set-up
makes what the calls need, from the table input (n, key, request).
"""

from dataclasses import dataclass

from harness import both


@dataclass
class Rows:
    """A call that returns a table, and the column that the caller wants from it."""

    call: str
    column: str


@dataclass
class Case:
    name: str
    ours: list
    base: list
    goal: str = ""
    setup: str = ""
    keyed: bool = True  # it reads or writes idem.keys
    answers_no: bool = False  # false is the right result
    batch: int = 1  # KEY is an array of this many


def nested(steps):
    """Returns the calls that return tables, aliased c, and the expression for the result."""
    tables, result = [], "PREV"
    for step in steps:
        if isinstance(step, Rows):
            tables.append(step.call.replace("PREV", result))
            result = "c." + step.column
        else:
            result = step.replace("PREV", result)
    return tables, result


def in_plpgsql(steps):
    """Returns the statements that fill the record c, and the expression for the result."""
    tables, result = nested(steps)
    return "".join(f"SELECT * INTO c FROM {call}; " for call in tables), result


def with_inputs(sql, key, row, doc):
    return sql.replace("KEY", key).replace("ROW", row).replace("DOC", doc)


def batch_of_100(name, scope):
    return Case(
        name,
        [Rows(f"idem_once_many('{scope}', KEY::text[])", "key")],
        [Rows(f"base.once_many('{scope}', KEY::text[])", "c")],
        batch=100,
    )


ECHOED = both("SELECT count({}.echo(key, request)) FROM input")
ORDERS = both("INSERT INTO {}.orders SELECT n, 'UNPAID', 99.90 FROM input")
ACCOUNTS = both(
    "INSERT INTO {}.accounts SELECT generate_series(2 * min(n) - 1, 2 * max(n)), 1000 FROM input"
)
DOCS = both("INSERT INTO {}.docs SELECT n, 'draft' FROM input")
PARCELS = both("INSERT INTO {}.parcels SELECT n, 'PACKED' FROM input")
PAID = f"""{ORDERS}; SELECT count(base.pay_confirm(n, key, 99.90))
    FROM input, idem_pay_confirm('shop', n, key, 99.90)"""
UNDERPAID = PAID.replace("key, 99.90", "key, 1")
RELEASED = """SELECT count(idem_release(ticket)),
    count(base.unlock(key, base.try_lock(key, '1 minute')))
    FROM input, idem_try_lock(key, '1 minute')"""

CLAIM = Rows("idem_claim('orders', KEY, DOC)", "ticket")
BASE_CLAIM = Rows("base.claim('orders', KEY, DOC)", "ticket")
BASE_FINISH = [BASE_CLAIM, "base.finish('orders', KEY, PREV, DOC)"]
BASE_TOKEN = ["base.issue_token('form')", "base.consume_token('form', PREV)"]
BASE_LOCK = ["base.try_lock(KEY, '1 minute')", "base.unlock(KEY, PREV)"]
TRANSITION = "idem_transition('app.orders', ROW, 'UNPAID', 'PAID')"
BASE_TRANSITION = ["base.transition('base.orders', ROW, 'UNPAID', 'PAID')"]
NEW_DOC = "jsonb_build_object('id', ROW, 'title', KEY)"
INSERT = [Rows(f"idem_insert('app.docs', {NEW_DOC}, '{{id}}')", "stored")]
EDIT = """ROW, 1, '{"title": "final"}'"""
LINES = "ARRAY[2 * ROW, 2 * ROW - 1], ARRAY[-1, -2]"
REFUND = Rows("idem_refund_begin('shop', KEY, 'return', 10)", "refund_id")
BASE_REFUND = "base.refund_begin(KEY, 'return', 10)"

FINISH = Case("claim + finish", [CLAIM, "idem_finish(PREV, DOC)"], BASE_FINISH, "2.5")
REPLAY = Case(
    "replay", [Rows(CLAIM.call, "response")], [Rows(BASE_CLAIM.call, "response")], "4", ECHOED
)
RUN = Case(
    "idem_run, handler that inserts",
    [Rows("idem_run('orders', KEY, 'app.sell', DOC)", "response")],
    ["base.run(KEY, DOC)"],
    "2",
)
ONCE = Case("idem_once", ["idem_once('inbox', KEY)"], ["base.once('inbox', KEY)"], "2")

# The counterparts of these are made of baseline.sql.
AGAINST_BASELINE = [
    FINISH,
    Case(
        "try_claim + finish",
        [Rows("idem_try_claim('orders', KEY, DOC)", "ticket"), "idem_finish(PREV, DOC)"],
        BASE_FINISH,
        "2.5",
    ),
    REPLAY,
    RUN,
    Case(
        "idem_run, handler that only computes",
        [Rows("idem_run('orders', KEY, 'app.quote', DOC)", "response")],
        ["base.run_quote(KEY, DOC)"],
        "2",
    ),
    ONCE,
    Case(
        "idem_once, duplicate",
        ONCE.ours,
        ONCE.base,
        "2",
        "SELECT count(idem_once('inbox', key)), count(base.once('inbox', key)) FROM input",
        answers_no=True,
    ),
    batch_of_100("idem_once_many of 100", "inbox"),
    Case(
        "issue + consume a token",
        ["idem_issue_token('form')", "idem_consume_token('form', PREV)"],
        BASE_TOKEN,
        "2",
    ),
    Case(
        "issue + try_consume",
        ["idem_issue_token('form')", "idem_try_consume_token('form', PREV)"],
        BASE_TOKEN,
        "2",
    ),
    Case(
        "try_lock + release",
        [Rows("idem_try_lock(KEY, '1 minute')", "ticket"), "idem_release(PREV)"],
        BASE_LOCK,
        "2",
    ),
    Case(
        "lock + release, a name used before",
        [Rows("idem_lock(KEY, '1 minute')", "ticket"), "idem_release(PREV)"],
        BASE_LOCK,
        "2",
        RELEASED,
    ),
    Case(
        "idem_transition, against generic", [TRANSITION], BASE_TRANSITION, "4", ORDERS, keyed=False
    ),
    Case(
        "idem_transition, against static",
        [TRANSITION],
        ["base.static_transition(ROW, 'UNPAID', 'PAID')"],
        "0.77",
        ORDERS,
        keyed=False,
    ),
    Case(
        "idem_try_transition, against generic",
        [Rows(TRANSITION.replace("idem_", "idem_try_"), "applied")],
        BASE_TRANSITION,
        "",
        ORDERS,
        keyed=False,
    ),
    Case(
        "idem_transfer",
        [
            Rows(
                "idem_transfer('transfer', KEY, 'app.accounts', 'balance',"
                " 2 * ROW, 2 * ROW - 1, 5)",
                "applied",
            )
        ],
        ["base.transfer(KEY, 2 * ROW, 2 * ROW - 1, 5)"],
        "2",
        ACCOUNTS,
    ),
    Case(
        "idem_pay_confirm",
        [Rows("idem_pay_confirm('shop', ROW, KEY, 99.90)", "applied")],
        ["base.pay_confirm(ROW, KEY, 99.90)"],
        "1.2",
        ORDERS,
        keyed=False,
    ),
]

# baseline.sql has nothing for these, so their counterparts are in counterparts.sql.
AGAINST_COUNTERPARTS = [
    Case(
        "claim + extend",
        [CLAIM, "idem_extend(PREV, '1 minute')"],
        [BASE_CLAIM, "base.extend(KEY, PREV, '1 minute')"],
    ),
    Case("claim + release", [CLAIM, "idem_release(PREV)"], [BASE_CLAIM, "base.release(KEY, PREV)"]),
    Case(
        "claim + checkpoint",
        [CLAIM, "idem_checkpoint(PREV, 'step')"],
        [BASE_CLAIM, "base.checkpoint(KEY, PREV, 'step')"],
    ),
    Case("claim + hold", [CLAIM, "idem_hold(PREV)"], [BASE_CLAIM, "base.hold(KEY, PREV)"]),
    Case(
        "idem_get",
        [Rows("idem_get('orders', KEY)", "response")],
        [Rows("base.get(KEY)", "response")],
        setup=ECHOED,
    ),
    Case("idem_forget", ["idem_forget('orders', KEY)"], ["base.forget(KEY)"], setup=ECHOED),
    Case(
        "idem_key, against md5",
        ["idem_key(ROW, KEY)"],
        ["md5(ROW || ':' || KEY)::uuid::text"],
        keyed=False,
    ),
    Case(
        "idem_http_key, against btrim", ["idem_http_key(KEY)"], ["btrim(KEY, '\" ')"], keyed=False
    ),
    Case(
        "idem_insert, against generic",
        INSERT,
        [f"base.insert('base.docs', {NEW_DOC}, 'id')"],
        keyed=False,
    ),
    Case("idem_insert, against static", INSERT, ["base.insert_doc(ROW, KEY)"], keyed=False),
    Case(
        "idem_update, against generic",
        [f"idem_update('app.docs', {EDIT})"],
        [f"base.update('base.docs', {EDIT})"],
        setup=DOCS,
        keyed=False,
    ),
    Case(
        "idem_update, against static",
        [f"idem_update('app.docs', {EDIT})"],
        [f"base.update_doc({EDIT})"],
        setup=DOCS,
        keyed=False,
    ),
    Case(
        "UPDATE under a machine, against a trigger",
        ["app.ship(ROW)"],
        ["base.ship(ROW)"],
        setup=PARCELS,
        keyed=False,
    ),
    Case(
        "idem_adjust",
        [Rows("idem_adjust('adjust', KEY, 'app.accounts', 'balance', 2 * ROW, -5)", "balance")],
        ["base.adjust(KEY, 2 * ROW, -5)"],
        setup=ACCOUNTS,
    ),
    Case(
        "idem_adjust_many, 2 lines",
        [Rows(f"idem_adjust_many('adjust', KEY, 'app.accounts', 'balance', {LINES})", "applied")],
        [f"base.adjust_many(KEY, {LINES})"],
        setup=ACCOUNTS,
    ),
    Case(
        "payment begin + fail",
        [Rows("idem_pay_begin('shop', ROW)", "payment_id"), "idem_pay_fail('shop', ROW, PREV)"],
        ["base.pay_begin(ROW)", "base.pay_fail(ROW, PREV)"],
        setup=ORDERS,
        keyed=False,
    ),
    Case(
        "idem_pay_get",
        [Rows("idem_pay_get('shop', ROW::text)", "amount")],
        [Rows("base.pay_get(ROW)", "amount")],
        setup=PAID,
        keyed=False,
    ),
    Case(
        "idem_pay_resolve",
        ["idem_pay_resolve('shop', KEY, 'settled')"],
        ["base.pay_resolve(KEY)"],
        setup=UNDERPAID,
        keyed=False,
    ),
    Case(
        "refund begin + confirm",
        [REFUND, "idem_refund_confirm('shop', PREV)"],
        [BASE_REFUND, "base.refund_confirm(PREV)"],
        setup=PAID,
        keyed=False,
    ),
    Case(
        "refund begin + fail",
        [REFUND, "idem_refund_fail('shop', PREV)"],
        [BASE_REFUND, "base.refund_fail(PREV)"],
        setup=PAID,
        keyed=False,
    ),
]

CASES = AGAINST_BASELINE + AGAINST_COUNTERPARTS

# These are timed with larger documents too.
CARRY_DOCUMENTS = [FINISH, REPLAY, RUN]
