// SPDX-License-Identifier: GPL-2.0-only
/* Device metrics through the library, on the Kunpeng that devices-guest makes up. */
#include <err.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include <pmuuser.h>

#define REQUIRE(condition)                                                                  \
	do {                                                                                \
		if (!(condition))                                                           \
			errx(1, "line %d: %s (%s)", __LINE__, #condition, pmuuser_error()); \
	} while (0)

static bool near(double value, double wanted)
{
	return value > 0.999 * wanted && value < 1.001 * wanted;
}

static void check_instances(const struct pmuuser_metrics *metrics, const struct pmuuser *set)
{
	struct pmuuser_metric_value values[2];
	uint64_t counts[PMUUSER_MAX_EVENTS];
	struct pmuuser_instance_info instance;

	REQUIRE(pmuuser_instance(set, 3, &instance) == 1);
	REQUIRE(!strcmp(instance.name, "hisi_sccl11_ddrc0_0"));
	REQUIRE(!strcmp(instance.channel, "hisi_sccl11_ddrc0"));
	REQUIRE(instance.socket == 1 && instance.node == 2 && instance.events == 0x3);
	REQUIRE(pmuuser_instance(set, 5, &instance) == 1 && !pmuuser_instance(set, 6, &instance));

	REQUIRE(!pmuuser_read_instances(set, (unsigned int[]){ 0, 3, 0 }, 3, counts, NULL));
	REQUIRE(!pmuuser_metrics_compute(metrics, counts, NULL, values));
	REQUIRE(near(values[0].all, 17600) && isnan(values[1].all));
	REQUIRE(pmuuser_read_instances(set, (unsigned int[]){ 6 }, 1, counts, NULL) == -EINVAL);
}

int main(void)
{
	struct pmuuser_metrics *metrics, *again;
	struct pmuuser_metric_value values[2];
	struct pmuuser *set, *other;
	const char *events;

	REQUIRE(!pmuuser_metrics_open(&metrics, "memory_bandwidth,cross_socket_ratio", NULL));
	REQUIRE(!strcmp(pmuuser_metrics_unit(metrics, 0), "MB/s"));
	events = pmuuser_metrics_events(metrics);
	REQUIRE(!pmuuser_attach_cpus(&set, events, NULL, NULL, 0));
	/* Neither the time before a reset nor that while it is disabled is in a rate. */
	sleep(3);
	REQUIRE(!pmuuser_reset(set));
	sleep(5);
	REQUIRE(!pmuuser_disable(set));
	sleep(7);
	REQUIRE(near(pmuuser_read(set, pmuuser_index(set, "duration_time")), 5e9));
	REQUIRE(!pmuuser_metrics_read(metrics, set, values));
	REQUIRE(near(values[0].all, 35200) && near(values[1].all, 25));
	check_instances(metrics, set);

	REQUIRE(!pmuuser_metrics_open_for(&again, "memory_write_bandwidth", set));
	REQUIRE(!pmuuser_metrics_read(again, set, values) && near(values[0].all, 3200));
	pmuuser_metrics_close(again);
	REQUIRE(pmuuser_metrics_open_for(&again, "smmu", set) == -ENODATA);
	REQUIRE(pmuuser_metrics_open(&again, "io", NULL) == -EOPNOTSUPP);
	REQUIRE(pmuuser_attach(&other, events, 0, 0) == -EOPNOTSUPP);
	REQUIRE(pmuuser_attach_cpus(&other, "duration_time", NULL, NULL, 0) == -EOPNOTSUPP);
	REQUIRE(pmuuser_attach_cpus(&other, "faults,user_time", NULL, NULL, 0) == -EOPNOTSUPP);
	pmuuser_close(set);
	pmuuser_metrics_close(metrics);
	return 0;
}
