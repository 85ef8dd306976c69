// SPDX-License-Identifier: MIT
#include "profile/reader.h"

void stops_init(struct stops *stops)
{
	pthread_mutex_init(&stops->lock, NULL);
}

void stops_free(struct stops *stops)
{
	free(stops->all);
}

int stops_add(struct stops *stops, uint64_t time)
{
	uint64_t *all;

	pthread_mutex_lock(&stops->lock);
	all = with_room(stops->all, &stops->room, stops->count, sizeof(*all));
	if (all) {
		stops->all = all;
		all[stops->count++] = time;
	}
	pthread_mutex_unlock(&stops->lock);
	return all ? 0 : -ENOMEM;
}

uint64_t stops_next(struct stops *stops, uint64_t time, uint64_t latest)
{
	pthread_mutex_lock(&stops->lock);
	while (stops->first < stops->count && stops->all[stops->first] <= time)
		stops->first++;
	if (stops->first == stops->count)
		stops->first = stops->count = 0;
	else if (stops->all[stops->first] < latest)
		latest = stops->all[stops->first];
	pthread_mutex_unlock(&stops->lock);
	return latest;
}
