/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_THREAD_H
#define PMUUSER_THREAD_H

#include "set.h"

/**
 * struct pmuuser_holding - what some sets hold between them
 * @slots: the union of their slots, which may be read with no lock
 * @users: how many of them hold each
 */
struct pmuuser_holding {
	u64 slots;
	unsigned int users[PMUUSER_SLOTS];
};

/**
 * struct pmuuser_holder - some of a thread's sets: those of the task, or of its perf context
 * @node: in the table
 * @key: that task, to which this has a reference; or that context, to which the events have
 * @roams: @key is a context
 * @under_run: the task is under "pmuuser run"
 * @sets: the sets
 * @holding: what they hold
 * @rcu: perf's scheduling finds it with no lock
 */
struct pmuuser_holder {
	struct hlist_node node;
	void *key;
	bool roams;
	bool under_run;
	struct list_head sets;
	struct pmuuser_holding holding;
	struct rcu_head rcu;
};

/* Protects the table, every holder in it, and which slots their sets hold. */
extern spinlock_t pmuuser_threads_lock;
extern struct pmuuser_holding pmuuser_all_holdings;

#define pmuuser_borrowed() READ_ONCE(pmuuser_all_holdings.slots)
#define for_each_set_of(set, task) \
	for ((set) = pmuuser_thread_next(task, NULL); (set); (set) = pmuuser_thread_next(task, set))

struct pmuuser_set *pmuuser_thread_next(const struct task_struct *task, struct pmuuser_set *set);
bool pmuuser_set_is_lost(const struct pmuuser_set *set);
int pmuuser_thread_join(struct pmuuser_set *set);
int pmuuser_thread_inherit(struct pmuuser_set *set);
void pmuuser_thread_hand_down(struct pmuuser_set *set, const struct pmuuser_set *twin);
void pmuuser_thread_leave(struct pmuuser_set *set);
bool pmuuser_thread_bar(unsigned int cpu);
void pmuuser_thread_readmit(unsigned int cpu);
bool pmuuser_thread_may_have_held(const struct task_struct *task);
bool pmuuser_thread_sweep(void);
void pmuuser_thread_blame(unsigned int cpu);
void pmuuser_adjust(struct pmuuser_holding *holding, u64 slots, int change);
void pmuuser_hold(struct pmuuser_set *set, u64 slots);
u64 pmuuser_thread_slots(const struct task_struct *task);
bool pmuuser_thread_is_under_run(const struct task_struct *task);
int pmuuser_thread_forking(void);
unsigned int pmuuser_thread_list(struct pmuuser_ioc_holder *list, unsigned int room);

#endif /* PMUUSER_THREAD_H */
