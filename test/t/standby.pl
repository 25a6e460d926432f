# A hot standby reads and issues tokens, refuses to write, and takes over with
# everything in force, prepared transactions included.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Survival qw(create_roles create_shop fill_shop check_shop sqlstate_of);
use Test::More;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1, extra => [qw(--encoding=UTF8 --no-locale)]);
$primary->append_conf('postgresql.conf', 'max_prepared_transactions = 2');
$primary->start;
create_roles($primary);
create_shop($primary);
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

# After the backup, so that it all arrives as WAL.
my $told = fill_shop($primary);
$primary->safe_psql('shop',
	q{BEGIN; SELECT idem_finish(ticket, '1') FROM idem_claim('order', 'prepared'); PREPARE TRANSACTION 'p'});
$primary->wait_for_catchup($standby);

is($standby->safe_psql('shop', q{SELECT state, response FROM idem_get('order', '订单 1', 'u1')}),
	'finished|{"order": 7}', 'idem_get works on a standby');
is($standby->safe_psql('shop', q{SELECT count(*) FROM idem_get('order', 'prepared')}),
	'0', 'and does not see a prepared claim');
is($standby->safe_psql('shop', q{SELECT state FROM idem_pay_get('shop', '1')}),
	$primary->safe_psql('shop', q{SELECT state FROM idem_pay_get('shop', '1')}),
	'idem_pay_get works on a standby');

my $token = $standby->safe_psql('shop', q{SELECT idem_issue_token('form')});
is($primary->safe_psql('shop', qq{SELECT idem_try_consume_token('form', '$token')}),
	'consumed', "the primary accepts a standby's token");

# Where possible a repeat, which writes nothing on a primary and must be refused too.
my @writers = (
	q{idem_claim('order', 'large')},
	q{idem_try_claim('order', 'large')},
	qq{idem_finish('$told->{ticket}')},
	qq{idem_release('$told->{ticket}')},
	qq{idem_extend('$told->{ticket}', '1 hour')},
	qq{idem_checkpoint('$told->{ticket}', 'step')},
	qq{idem_hold('$told->{ticket}')},
	q{idem_run('order', 'large', 'jsonb_typeof', '{}')},
	q{idem_once('message', '1')},
	q{idem_once_many('message', '{1}')},
	qq{idem_consume_token('form', '$told->{spent}')},
	qq{idem_try_consume_token('form', '$told->{spent}')},
	q{idem_lock('held', '1 hour')},
	q{idem_try_lock('held', '1 hour')},
	q{idem_insert('accounts', '{"id": 1, "balance": 70}', '{id}')},
	q{idem_transition('orders', 1, 'UNPAID', 'PAID')},
	q{idem_try_transition('orders', 1, 'UNPAID', 'PAID')},
	q{idem_update('orders', 1, 1, '{"amount": 1}', version_column => 'id')},
	q{idem_machine_define('orders', '{"UNPAID": ["PAID"]}')},
	q{idem_machine_drop('orders')},
	q{idem_adjust('adjust', 'a', 'accounts', 'balance', 1, 1)},
	q{idem_adjust_many('adjust', 'a', 'accounts', 'balance', ARRAY[1], '{1}')},
	q{idem_transfer('transfer', 't1', 'accounts', 'balance', 1, 2, 30)},
	q{idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID', 'REFUNDED')},
	q{idem_pay_begin('shop', 1)},
	q{idem_pay_confirm('shop', 1, 'ref-1', 100)},
	qq{idem_pay_fail('shop', 2, '$told->{open_payment}')},
	q{idem_pay_resolve('shop', 'ref-1', 'note')},
	q{idem_refund_begin('shop', 'ref-1', 'r1', 60)},
	qq{idem_refund_confirm('shop', '$told->{refund}')},
	qq{idem_refund_fail('shop', '$told->{refund}')},
	q{idem_grant('app')},
	q{idem_revoke('app')},
	q{idem_forget('order', 'absent')},
	q{idem_purge()});
is(sqlstate_of($standby, "SELECT $_"), '25006', s/\(.*//r . ' is refused') for @writers;

my $session = $standby->background_psql('shop');
$session->query_safe(q{SELECT idem_get('order', 'large')});
$primary->wait_for_catchup($standby);
$primary->stop('immediate');
$standby->promote;

is($session->query_safe(q{SELECT idem_once('message', 'promoted')}),
	't', 'a connection from before the promotion can write');
$session->quit;

check_shop($standby, $told, 'after promotion');
is($standby->safe_psql('shop', qq{SELECT idem_try_consume_token('form', '$token')}),
	'used', "the standby's own token stays spent");

is($standby->safe_psql('shop', q{SELECT outcome FROM idem_try_claim('order', 'prepared')}),
	'in_progress', 'a prepared claim is still held');
$standby->safe_psql('shop', q{COMMIT PREPARED 'p'});
is($standby->safe_psql('shop', q{SELECT outcome FROM idem_try_claim('order', 'prepared')}),
	'replayed', 'and replays once committed');

done_testing();
