# What the provider was told survives a crash, even with synchronous_commit off. The
# database is in LATIN1, to show that ids do not depend on its encoding either.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('crash');
$node->init(extra => [ '--encoding=LATIN1', '--no-locale' ]);
$node->append_conf('postgresql.conf', "synchronous_commit = off\nwal_writer_delay = 10s");
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION idempotency;
	CREATE TABLE orders (id text PRIMARY KEY, status text, amount integer);
	INSERT INTO orders VALUES ('caf' || chr(233), 'UNPAID', 100);
	SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID');
	UPDATE idem.flows SET salt = 'a salt for test vectors';
	CHECKPOINT;
});

sub before_crash
{
	my ($sql) = @_;
	my $result = $node->safe_psql('postgres', $sql);
	$node->stop('immediate');
	$node->start;
	return $result;
}

my $id = '87295be9e3fe8bfef3ce23c6a5f0ba0f';
my $begin = q{SELECT outcome, payment_id FROM orders, idem_pay_begin('shop', id, '1 microsecond')};
is(before_crash("BEGIN; $begin"), "new|$id", 'the id derives from the UTF-8 spelling');
is(before_crash($begin), "new|$id", 'a begin that never committed leaves the same id');
is(before_crash($begin), "recovered|$id", 'a committed begin survives');

my $confirm = q{SELECT outcome FROM orders, idem_pay_confirm('shop', id, 'ref', 100)};
is(before_crash($confirm), 'applied', 'the payment is applied');
is(before_crash($confirm), 'duplicate', 'and survives');

my $refund = q{SELECT outcome FROM idem_refund_begin('shop', 'ref', 'k', 60, '1 microsecond')};
is(before_crash($refund), 'new', 'a refund is reserved');
is($node->safe_psql('postgres', $refund), 'recovered', 'and survives');

done_testing();
