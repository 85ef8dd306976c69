/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_NOTIFIER_H
#define PMUUSER_NOTIFIER_H

#include "set.h"

/* KVM is what brings preempt notifiers into a kernel. */
#ifdef HAVE_NOTIFIERS

void pmuuser_notifiers_init(bool backstop);
void pmuuser_notifiers_exit(void);
bool pmuuser_is_our_notifier(const struct hlist_node *link);

int pmuuser_notifier_start(struct pmuuser_set *set);
void pmuuser_notifier_hand_over(struct pmuuser_set *set);
void pmuuser_notifier_stop(struct pmuuser_set *set);

#else

#define pmuuser_notifiers_init(backstop) ((void)(backstop))
#define pmuuser_notifiers_exit() ((void)0)
#define pmuuser_is_our_notifier(link) ((void)(link), false)
#define pmuuser_notifier_start(set) ((void)(set), -ENOENT)
#define pmuuser_notifier_hand_over(set) ((void)(set))
#define pmuuser_notifier_stop(set) ((void)(set))

#endif

#endif /* PMUUSER_NOTIFIER_H */
