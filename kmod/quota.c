// SPDX-License-Identifier: GPL-2.0-only
/* How many of the device's sets each user holds. */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "quota.h"

static unsigned int max_sets = 16384;
module_param(max_sets, uint, 0644);
MODULE_PARM_DESC(max_sets, "How many sets one user may hold (default 16384)");

struct pmuuser_quota {
	struct hlist_node node;
	kuid_t uid;
	unsigned int sets;
};

static DEFINE_MUTEX(quota_mutex);
static DEFINE_HASHTABLE(quotas, 6);

unsigned int pmuuser_quota_limit(void)
{
	return READ_ONCE(max_sets);
}

static struct pmuuser_quota *find_or_add(kuid_t uid)
{
	struct pmuuser_quota *quota;

	hash_for_each_possible(quotas, quota, node, __kuid_val(uid)) {
		if (uid_eq(quota->uid, uid))
			return quota;
	}
	quota = kzalloc(sizeof(*quota), GFP_KERNEL_ACCOUNT);
	if (quota) {
		quota->uid = uid;
		hash_add(quotas, &quota->node, __kuid_val(uid));
	}
	return quota;
}

/* Charge one set to the caller's real user. */
struct pmuuser_quota *pmuuser_quota_charge(void)
{
	unsigned int limit = pmuuser_quota_limit();
	struct pmuuser_quota *quota;

	if (!limit)
		return ERR_PTR(-EDQUOT);

	mutex_lock(&quota_mutex);
	quota = find_or_add(current_uid());
	if (!quota)
		quota = ERR_PTR(-ENOMEM);
	else if (quota->sets >= limit)
		quota = ERR_PTR(-EDQUOT);
	else
		quota->sets++;
	mutex_unlock(&quota_mutex);
	return quota;
}

void pmuuser_quota_refund(struct pmuuser_quota *quota)
{
	mutex_lock(&quota_mutex);
	if (!--quota->sets) {
		hash_del(&quota->node);
		kfree(quota);
	}
	mutex_unlock(&quota_mutex);
}
