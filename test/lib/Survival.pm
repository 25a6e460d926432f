# One of everything that the extension remembers, and the checks that it is all
# still in force after a restore, a failover or an upgrade.
package Survival;

use strict;
use warnings;

use Exporter qw(import);
use Test::More;

our @EXPORT_OK = qw(create_roles create_shop fill_shop check_shop sqlstate_of);

# Returns the SQLSTATE with which the SQL fails in the database shop, or 00000.
sub sqlstate_of
{
	my ($node, $sql) = @_;
	my (undef, undef, $stderr) = $node->psql('shop', "\\set VERBOSITY sqlstate\n$sql");
	return $stderr =~ /ERROR:\s+(\w{5})/ ? $1 : $stderr || '00000';
}

# The roles, and the empty database shop, whose owner is no superuser.
sub create_roles
{
	my ($node) = @_;
	$node->safe_psql(
		'postgres', q{
		CREATE ROLE owner LOGIN;
		CREATE ROLE app;
		CREATE ROLE stranger;
		CREATE DATABASE shop OWNER owner});
	return;
}

# Definitions and grants, which logical replication does not carry.
sub create_shop
{
	my ($node, $version) = @_;
	$node->safe_psql('shop',
		'CREATE EXTENSION idempotency' . (defined $version ? " VERSION '$version'" : ''));
	$node->safe_psql(
		'shop', q{
		SET ROLE owner;
		CREATE TABLE accounts (id int PRIMARY KEY, balance numeric NOT NULL);
		CREATE TABLE orders (id int PRIMARY KEY, status text NOT NULL, amount numeric NOT NULL);
		SELECT idem_machine_define('orders',
			'{"UNPAID": ["PAID", "CLOSED"], "PAID": ["SHIPPED", "REFUNDED"]}');
		SELECT idem_grant('app');
		SELECT idem_grant('stranger');
		SELECT idem_revoke('stranger')});
	return;
}

# Returns what the clients were told, for check_shop.
sub fill_shop
{
	my ($node) = @_;
	my $ask = sub { $node->safe_psql('shop', "SET ROLE owner; $_[0]") };
	my %told;

	$ask->(
		q{
		INSERT INTO accounts VALUES (1, 100), (2, 0);
		INSERT INTO orders SELECT id, 'UNPAID', 100 FROM generate_series(1, 4) id;
		SELECT idem_finish(ticket, '{"order": 7}', '\x00ff10')
		FROM idem_claim('order', '订单 1', '{"sku": "a"}', tenant => 'u1');
		SELECT idem_finish(ticket, body => string_agg(sha256(n::text::bytea), '' ORDER BY n))
		FROM idem_claim('order', 'large'), generate_series(1, 2000) n GROUP BY ticket;
		SELECT count(*) FROM idem_once_many('message', ARRAY(SELECT generate_series(1, 500)::text));
		SELECT idem_transfer('transfer', 't1', 'accounts', 'balance', 1, 2, 30);
		SELECT idem_pay_setup('shop', 'orders', 'UNPAID', 'PAID', 'REFUNDED');
		SELECT idem_pay_confirm('shop', 1, 'ref-1', 100)});

	$told{large} = $ask->(q{SELECT md5(body) FROM idem_get('order', 'large')});
	$told{ticket} = $ask->(q{SELECT ticket FROM idem_claim('order', 'open', lease => '1 hour')});
	$ask->(qq{SELECT idem_checkpoint('$told{ticket}', 'charged')});

	$told{$_} = $ask->(q{SELECT idem_issue_token('form', '1 hour')}) for qw(spent unspent);
	$ask->(qq{SELECT idem_consume_token('form', '$told{spent}')});

	$told{lock} = $ask->(q{SELECT ticket FROM idem_lock('held', '1 hour')});
	$ask->(q{SELECT idem_release(ticket) FROM idem_lock('released', '1 hour')});

	# As if this server's clock ran a day ahead, so that only the stored fence can help.
	$told{fence} = $node->safe_psql(
		'shop', q{
		UPDATE idem.keys SET fence = fence + 86400e6
		WHERE kind = 'l' AND key = 'released' RETURNING fence});

	$told{open_payment} = $ask->(q{SELECT payment_id FROM idem_pay_begin('shop', 2, '1 ms')});
	$told{lost_payment} = $ask->(q{BEGIN; SELECT payment_id FROM idem_pay_begin('shop', 3); ROLLBACK});
	$told{refund} = $ask->(q{SELECT refund_id FROM idem_refund_begin('shop', 'ref-1', 'r1', 60, '1 ms')});
	return \%told;
}

sub _check_keys
{
	my ($node, $ask, $told) = @_;

	is( $ask->(q{SELECT outcome, response, body FROM idem_claim('order', '订单 1', '{"sku": "a"}', tenant => 'u1')}),
		'replayed|{"order": 7}|\x00ff10', 'a finished key replays');
	is($ask->(q{SELECT outcome FROM idem_try_claim('order', '订单 1', '{"sku": "b"}', tenant => 'u1')}),
		'mismatch', 'and still knows its request');
	is($ask->(q{SELECT md5(body) FROM idem_claim('order', 'large')}),
		$told->{large}, 'a large body replays');
	is( $ask->(q{SELECT string_agg(key, ',') FILTER (WHERE is_new)
			FROM idem_once_many('message', ARRAY(SELECT generate_series(1, 501)::text))}),
		'501', 'messages stay seen');

	is($ask->(q{SELECT outcome FROM idem_try_claim('order', 'open')}),
		'in_progress', 'an open claim is still held');
	is($ask->(q{SELECT progress FROM idem_get('order', 'open')}),
		'{"charged": true}', 'with its progress');
	is($ask->(qq{SELECT idem_finish('$told->{ticket}', '1')}), '1', 'and its ticket finishes');

	is($ask->(qq{SELECT idem_try_consume_token('form', '$told->{spent}')}),
		'used', 'a spent token stays spent');
	is($ask->(qq{SELECT idem_try_consume_token('form', '$told->{unspent}')}),
		'consumed', 'an unspent token is valid');
	is($ask->(q{SELECT idem_try_consume_token('form', idem_issue_token('form'))}),
		'consumed', 'and so is a new one');

	is($ask->(q{SELECT acquired FROM idem_try_lock('held', '1 hour')}), 'f', 'a lock is still held');
	is($ask->(qq{SELECT idem_release('$told->{lock}')}), 't', 'and its ticket releases it');
	is($ask->(qq{SELECT fence > $told->{fence} FROM idem_lock('released', '1 hour')}),
		't', 'fences rise');
	return;
}

sub _check_money
{
	my ($node, $ask, $told) = @_;

	is($ask->(q{SELECT * FROM idem_transfer('transfer', 't1', 'accounts', 'balance', 1, 2, 30)}),
		'f|70|30', 'a transfer is not made again');
	is($ask->(q{SELECT outcome FROM idem_pay_confirm('shop', 1, 'ref-1', 100)}),
		'duplicate', 'a callback is a duplicate');
	is($ask->(q{SELECT outcome, payment_id FROM idem_pay_begin('shop', 2)}),
		"recovered|$told->{open_payment}", 'an open payment keeps its id');
	is($ask->(q{SELECT outcome, payment_id FROM idem_pay_begin('shop', 3)}),
		"new|$told->{lost_payment}", 'and so does one that rolled back');
	is($ask->(q{SELECT outcome, refund_id FROM idem_refund_begin('shop', 'ref-1', 'r1', 60)}),
		"recovered|$told->{refund}", 'an open refund keeps its id');
	is(sqlstate_of($node, q{SELECT idem_refund_begin('shop', 'ref-1', 'r2', 60)}),
		'ID008', 'and its amount stays reserved');

	is(sqlstate_of($node, q{UPDATE orders SET status = 'SHIPPED' WHERE id = 4}),
		'ID006', 'the machine binds');
	is($ask->(q{SELECT idem_transition('orders', 4, 'UNPAID', 'CLOSED')}),
		't', 'and allows its edges');
	return;
}

sub _check_grants
{
	my ($node) = @_;

	is(sqlstate_of($node, q{SET ROLE app; SELECT idem_once('grants', 'app')}),
		'00000', 'a granted role may call');
	is(sqlstate_of($node, q{SET ROLE app; SELECT idem_forget('grants', 'app')}),
		'42501', 'but not what is for the owner');
	is(sqlstate_of($node, q{SET ROLE app; TABLE idem.secrets}), '42501', 'nor read the tables');
	is(sqlstate_of($node, q{SET ROLE stranger; SELECT idem_once('grants', 'stranger')}),
		'42501', 'a revoked role may not call');
	is( sqlstate_of(
			$node,
			q{SET ROLE owner; SELECT idem_revoke('app'); SET ROLE app; SELECT idem_once('grants', 'app')}),
		'42501',
		'and the old grant can be revoked');
	return;
}

# Uses up what fill_shop left, so it runs once for each copy of the database.
sub check_shop
{
	my ($node, $told, $name) = @_;
	my $ask = sub { $node->safe_psql('shop', "SET ROLE owner; $_[0]") };

	return subtest $name => sub {
		_check_keys($node, $ask, $told);
		_check_money($node, $ask, $told);
		_check_grants($node);
	};
}

1;
