# Eight connections call the payment functions on the same few orders as fast as they
# can, while the tables are reindexed and vacuumed. This reaches the races inside a
# call, which a schedule of whole statements cannot.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('storm');
$node->init;
$node->append_conf('postgresql.conf', "idempotency.wait = '5min'\nlog_statement = none");
$node->start;
$node->safe_psql(
	'postgres', q{
CREATE EXTENSION idempotency;
CREATE EXTENSION amcheck;
CREATE TABLE orders (id integer PRIMARY KEY, status text DEFAULT 'UNPAID', amount integer DEFAULT 100);
INSERT INTO orders (id) SELECT generate_series(0, 500);
CREATE TABLE credits (id integer);
CREATE SEQUENCE calls;
SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID', 'REFUNDED');

-- Any error but these stops pgbench: a deadlock, a unique violation, 40001.
CREATE FUNCTION act(action integer, choice integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    v_id integer := nextval('calls') / 20;
    v_ref text := v_id || '/' || choice % 2;
BEGIN
    CASE action
    WHEN 1 THEN PERFORM idem_pay_begin('shop', v_id, '1 microsecond');
    WHEN 2 THEN PERFORM idem_pay_fail('shop', v_id, payment_id) FROM idem_pay_begin('shop', v_id) WHERE acquired;
    WHEN 3, 4 THEN INSERT INTO credits SELECT v_id FROM idem_pay_confirm('shop', v_id, v_ref, 100) WHERE applied;
    WHEN 5 THEN PERFORM idem_refund_begin('shop', v_ref, choice::text, 50, '1 microsecond');
    WHEN 6 THEN PERFORM idem_refund_confirm('shop', refund_id) FROM idem_refund_begin('shop', v_ref, choice::text, 50);
    WHEN 7 THEN PERFORM idem_refund_fail('shop', refund_id) FROM idem_refund_begin('shop', v_ref, choice::text, 50);
    WHEN 8 THEN PERFORM idem_pay_resolve('shop', v_ref, 'seen');
    ELSE DELETE FROM orders WHERE id = v_id AND id % 5 = 0;
    END CASE;
    IF choice > 7 THEN RAISE SQLSTATE 'ID001'; END IF;
EXCEPTION WHEN SQLSTATE 'ID001' OR SQLSTATE 'ID005' OR SQLSTATE 'ID008' THEN
END $$;
});

$node->pgbench(
	'--no-vacuum --client=8 --transactions=1000 --random-seed=1',
	0,
	[qr{processed: 8000/8000}],
	[qr{^(?!.*error)}s],
	'no call fails unexpectedly',
	{   'storm_calls@500' => "\\set action random(1, 9)\n\\set choice random(0, 9)\n"
		  . 'SELECT act(:action, :choice)',
		'storm_upkeep@1' => "\\if :client_id = 0\nREINDEX TABLE CONCURRENTLY idem.payments;\n"
		  . "VACUUM idem.payments, idem.refunds;\n\\endif"
	});

sub none
{
	my ($sql, $name) = @_;
	return is($node->safe_psql('postgres', $sql), '', $name);
}

cmp_ok($node->safe_psql('postgres', 'SELECT count(*) FROM credits'), '>', 100, 'orders were paid');
none('SELECT id FROM credits GROUP BY id HAVING count(*) > 1', 'no order was credited twice');
none(
	q{SELECT * FROM credits FULL JOIN (SELECT order_ref::int AS id, state FROM idem.payments
	  WHERE state = 'applied') p USING (id) WHERE credits.id IS NULL OR state IS NULL},
	'credits and applied payments agree');
none('SELECT order_ref FROM idem.payments GROUP BY 1 HAVING max(attempt) <> count(*)',
	'attempts are numbered without a gap');
none(
	q{SELECT provider_ref FROM idem.payments p, LATERAL (
	      SELECT coalesce(sum(amount) FILTER (WHERE state <> 'failed'), 0) AS reserved,
	             coalesce(sum(amount) FILTER (WHERE state = 'refunded'), 0) AS refunded
	      FROM idem.refunds WHERE provider_ref = p.provider_ref) r
	  WHERE (p.reserved, p.refunded) <> (r.reserved, r.refunded) OR p.reserved > p.amount},
	'totals match their refunds, and stay within the payment');
none(
	q{SELECT string_agg(bt_index_check(indexrelid, true)::text, '') FROM pg_index
	  WHERE indrelid IN ('idem.payments'::regclass, 'idem.refunds'::regclass)},
	'the indexes are sound');

done_testing();
