/*
 * load.c
 *		Keeps many libpq connections busy, for test/bench/wire.
 *
 * pgbench connects afresh for each run of at least a second.  With connections that stay
 * warm, the two sides of a comparison can take turns every few hundredths of one.
 */
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include <libpq-fe.h>

#define MAX_CLIENTS 64
#define MAX_PARAMS 4

/* Each letter of "params" is a parameter: key, row, document or previous result. */
typedef struct Statement
{
	const char *prepared_name; /* NULL to send the text each time */
	const char *sql;
	const char *params;
} Statement;

/* Each call runs all of the statements, one round trip at a time. */
typedef struct Load
{
	const Statement *statements;
	int statement_count;
	int call_count;
	const char *const *keys;
	const char *const *rows;
	const char *document;
} Load;

typedef struct Client
{
	PGconn *connection;
	int call;
	int statement;
	PGresult *previous; /* the last result that had columns */
} Client;

int run_load(const Load *load, PGconn *const *connections, int client_count);

static const char *
param_value(const Load *load, const Client *client, char letter)
{
	switch (letter)
	{
		case 'k':
			return load->keys[client->call];
		case 'r':
			return load->rows[client->call];
		case 'd':
			return load->document;
		default:
			return PQgetvalue(client->previous, 0, 0);
	}
}

static int
send_statement(const Load *load, const Client *client)
{
	const Statement *statement = &load->statements[client->statement];
	int count = (int) strlen(statement->params);
	const char *values[MAX_PARAMS];

	for (int i = 0; i < count; i++)
		values[i] = param_value(load, client, statement->params[i]);
	if (statement->prepared_name != NULL)
		return PQsendQueryPrepared(client->connection, statement->prepared_name, count,
								   values, NULL, NULL, 0);
	return PQsendQueryParams(client->connection, statement->sql, count, NULL, values,
							 NULL, NULL, 0);
}

/* Returns 1 once the statement is over, 0 if more is to come, and -1 for an error. */
static int
receive(Client *client)
{
	if (!PQconsumeInput(client->connection))
		return -1;
	while (!PQisBusy(client->connection))
	{
		PGresult *result = PQgetResult(client->connection);
		ExecStatusType status = PQresultStatus(result);

		if (result == NULL)
			return 1;
		if (status == PGRES_TUPLES_OK)
		{
			PQclear(client->previous);
			client->previous = result;
			continue;
		}
		PQclear(result);
		if (status != PGRES_COMMAND_OK)
			return -1;
	}
	return 0;
}

static int
is_no(const PGresult *result)
{
	return PQntuples(result) == 0 || PQgetisnull(result, 0, 0) ||
		   strcmp(PQgetvalue(result, 0, 0), "f") == 0 ||
		   strcmp(PQgetvalue(result, 0, 0), "false") == 0;
}

static int
fail(const Client *client)
{
	(void) fputs(PQerrorMessage(client->connection), stderr);
	return -1;
}

/* Returns how many calls ended in no row, null or false; or -1 after an error. */
int
run_load(const Load *load, PGconn *const *connections, int client_count)
{
	Client clients[MAX_CLIENTS];
	struct pollfd sockets[MAX_CLIENTS];
	int started = 0;
	int finished = 0;
	int noes = 0;

	for (; started < client_count && started < load->call_count; started++)
	{
		clients[started] = (Client){.connection = connections[started], .call = started};
		sockets[started] =
			(struct pollfd){.fd = PQsocket(connections[started]), .events = POLLIN};
		if (PQsetnonblocking(connections[started], 0) != 0 ||
			!send_statement(load, &clients[started]))
			return fail(&clients[started]);
	}
	client_count = started;

	while (finished < load->call_count)
	{
		if (poll(sockets, client_count, -1) < 0)
			return -1;
		for (int i = 0; i < client_count; i++)
		{
			Client *client = &clients[i];
			int over = sockets[i].revents != 0 ? receive(client) : 0;

			if (over < 0)
				return fail(client);
			if (over && ++client->statement == load->statement_count)
			{
				finished++;
				noes += is_no(client->previous);
				PQclear(client->previous);
				*client = (Client){.connection = client->connection, .call = started++};
			}
			if (over && client->call < load->call_count && !send_statement(load, client))
				return fail(client);
		}
	}
	return noes;
}
