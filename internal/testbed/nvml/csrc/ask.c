/* Passes a call about MIG to the test's process, over mig.sock beside the library. */
#define _GNU_SOURCE
#include "standin.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int connect_to_test(void)
{
	/* The folder's own path may be too long for a socket's. */
	int dir = open(library_dir, O_PATH | O_CLOEXEC), connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/mig.sock", dir);
	if (connect(connection, (struct sockaddr *)&address, sizeof address)) {
		close(connection);
		connection = -1;
	}
	close(dir);
	return connection;
}

int ask(struct reply *reply, const char *name, handle about, unsigned a, unsigned b, unsigned c)
{
	*reply = (struct reply){0};
	unsigned index = part_of(about).card;
	READ_CARD(card, handle_of(index));
	if (!card.mig)
		return NOT_SUPPORTED;
	int connection = connect_to_test();
	FILE *answer = connection < 0 ? NULL : fdopen(connection, "r");
	if (!answer)
		return UNKNOWN;
	dprintf(connection, "%s %u %u %u %u\n", name, index, a, b, c);
	int result;
	if (fscanf(answer, "%d%*c", &result) != 1 || !fgets(reply->text, sizeof reply->text, answer))
		result = UNKNOWN;
	reply->text[strcspn(reply->text, "\n")] = 0;
	while (reply->count < MAX_NUMBERS && fscanf(answer, "%llu", &reply->numbers[reply->count]) == 1)
		reply->count++;
	fclose(answer);
	return result;
}

int in_mig_mode(handle device)
{
	struct reply mode;
	return ask(&mode, "mode", device, 0, 0, 0) == SUCCESS && mode.numbers[0];
}
