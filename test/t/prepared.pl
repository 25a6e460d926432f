# A prepared transaction holds what it claimed, through a crash, until it is decided.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Survival qw(create_roles create_shop sqlstate_of);
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', 'max_prepared_transactions = 2');
$node->start;
create_roles($node);
create_shop($node);

sub ask
{
	my ($sql) = @_;
	return $node->safe_psql('shop', $sql);
}

ask(q{
	INSERT INTO orders VALUES (1, 'UNPAID', 100), (2, 'UNPAID', 100);
	SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID')});

my %order = (commit => 1, rollback => 2);
my %token;
for my $fate (sort keys %order)
{
	$token{$fate} = ask(q{SELECT idem_issue_token('form')});
	my $lapsed = ask(qq{SELECT ticket FROM idem_claim('lapsed', '$fate', lease => '1 ms')});
	ask(qq{
		BEGIN;
		SELECT idem_finish(ticket, '1') FROM idem_claim('order', '$fate');
		SELECT idem_hold('$lapsed');
		SELECT idem_consume_token('form', '$token{$fate}');
		SELECT idem_lock('$fate', '1 hour');
		SELECT idem_pay_confirm('shop', $order{$fate}, '$fate', 100);
		PREPARE TRANSACTION '$fate'});
}

# What a rival is told about each thing that the transaction touched.
sub outcomes
{
	my ($fate) = @_;
	return ask(qq{
		SELECT (idem_try_claim('order', '$fate')).outcome,
			(idem_try_claim('lapsed', '$fate')).outcome,
			idem_try_consume_token('form', '$token{$fate}'),
			(idem_try_lock('$fate', '1 hour')).acquired});
}

sub check_held
{
	my ($when) = @_;
	is(outcomes('commit'), 'in_progress|in_progress|in_progress|f', "$when: all is held");
	is(sqlstate_of($node, q{SELECT idem_once('order', 'commit', wait => '10 ms')}),
		'ID001', "$when: a wait for the key runs out");
	is(sqlstate_of($node, q{SELECT idem_pay_confirm('shop', 1, 'commit', 100, wait => '10 ms')}),
		'ID001', "$when: a wait for the order runs out");
	return;
}

check_held('prepared');
$node->stop('immediate');
$node->start;
check_held('after a crash');

my $waiter = $node->background_psql('shop');
$waiter->query_until(
	qr/asking/, q{
	\echo asking
	SELECT outcome AS heard FROM idem_claim('order', 'commit', wait => '3 min') \gset
	});
ok($node->poll_query_until('shop', 'SELECT count(*) = 1 FROM pg_locks WHERE NOT granted'),
	'a duplicate waits for the prepared transaction');
ask(q{COMMIT PREPARED 'commit'; ROLLBACK PREPARED 'rollback'});
is($waiter->query_safe(q{SELECT :'heard'}), 'replayed', 'and gets its response');
$waiter->quit;

is(outcomes('commit'), 'replayed|recovered|used|f', 'a commit keeps it all');
is(outcomes('rollback'), 'new|recovered|consumed|t', 'a rollback frees it all');
is(ask(q{SELECT applied FROM idem_pay_confirm('shop', 1, 'commit', 100)}),
	'f', 'a committed payment is not applied again');
is(ask(q{SELECT applied FROM idem_pay_confirm('shop', 2, 'rollback', 100)}),
	't', 'a payment that rolled back is');

done_testing();
