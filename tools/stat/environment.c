// SPDX-License-Identifier: MIT
/* pmuuser stat: what a report says of its command's environment. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stat/job.h"

/* These change the work of most programs. Any other may be a secret, and so is only measured. */
static const char *const settings[] = {
	"GLIBC_TUNABLES", "LANG",	"LC_ALL",	   "LC_COLLATE", "LC_CTYPE",
	"LD_BIND_NOW",	  "LD_PRELOAD", "LD_LIBRARY_PATH", "TZ",
};

void json_environment(struct pmuuser__json *json)
{
	uint64_t variables = 0, bytes = 0;

	while (environ && environ[variables])
		bytes += strlen(environ[variables++]) + 1;
	pmuuser__json(json, "environment: {variables: %ju, bytes: %ju, settings: {", variables,
		      bytes);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (getenv(settings[i]))
			pmuuser__json(json, "%s: %s", settings[i], getenv(settings[i]));
	pmuuser__json(json, "}}");
}
