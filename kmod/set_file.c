// SPDX-License-Identifier: GPL-2.0-only
/* The file that stands for one of the device's sets. Any thread or process may hold it. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "compat.h"
#include "follow.h"
#include "handle.h"
#include "ioctl.h"
#include "notifier.h"
#include "pmu.h"
#include "quota.h"
#include "soft.h"

static_assert(sizeof(struct pmuuser_page) <= SZ_4K);

/**
 * struct handle - a set's file
 * @set: the set
 * @mutex: protects the next two, one of which is set until the set is closed
 * @notifier: what switches the set
 * @carrier: or the perf event that does
 * @mm: the address space that opened it
 * @quota: what it is charged to
 */
struct handle {
	struct pmuuser_set *set;
	struct mutex mutex; /* outside perf's locks */
	struct pmuuser_notifier *notifier;
	struct perf_event *carrier;
	struct mm_struct *mm;
	struct pmuuser_quota *quota;
};

/* What other address spaces see, so that a forked child does not take itself for the owner. */
static struct pmuuser_page *foreign_page __ro_after_init;

struct reading {
	u64 counts[PMUUSER_ABI_EVENTS];
	u64 (*split)[PMUUSER_ABI_TYPES];
	struct pmuuser_sched sched;
};

static void take_reading(struct pmuuser_set *set, void *data)
{
	struct reading *reading = data;
	unsigned int i;

	for (i = 0; i < set->nr_counters; i++) {
		reading->counts[i] = set->counters[i].count;
		if (reading->split)
			memcpy(reading->split[i], set->counters[i].split, sizeof(*reading->split));
	}
	reading->sched = set->sched;
}

static long handle_read(struct handle *handle, struct pmuuser_ioc_read __user *user)
{
	unsigned int nr = handle->set->nr_counters;
	struct pmuuser_ioc_read arg;
	struct reading reading;
	int err;

	err = pmuuser_copy_arg(&arg, sizeof(arg), user);
	if (err)
		return err;
	if (arg.flags || !pmuuser_is_zero(arg.reserved))
		return -EINVAL;

	/* A plain read allocates nothing, since pmuuser_read() has no way to fail. */
	reading.split = NULL;
	if (arg.split) {
		reading.split = kmalloc_array(nr, sizeof(*reading.split), GFP_KERNEL_ACCOUNT);
		if (!reading.split)
			return -ENOMEM;
	}

	pmuuser_visit(handle->set, take_reading, &reading);

	arg.switches = reading.sched.switches;
	arg.migrations = reading.sched.migrations;
	arg.cpu = reading.sched.cpu;
	arg.type = reading.sched.type;
	if (arg.counts && copy_to_user(u64_to_user_ptr(arg.counts), reading.counts,
				       array_size(nr, sizeof(*reading.counts))))
		err = -EFAULT;
	if (arg.split && copy_to_user(u64_to_user_ptr(arg.split), reading.split,
				      array_size(nr, sizeof(*reading.split))))
		err = -EFAULT;
	if (copy_to_user(user, &arg, sizeof(arg)))
		err = -EFAULT;
	kfree(reading.split);
	return err;
}

static void apply_control(struct pmuuser_set *set, void *data)
{
	const struct pmuuser_ioc_control *arg = data;
	struct pmuuser_counter *counter;

	if (arg->op != PMUUSER_CONTROL_RESET) {
		set->running = arg->op == PMUUSER_CONTROL_ENABLE;
		return;
	}
	for_each_counter(counter, set) {
		counter->count = arg->value;
		memset(counter->split, 0, sizeof(counter->split));
	}
}

static bool is_open(const struct handle *handle)
{
	return handle->notifier || handle->carrier;
}

static void close_set(struct handle *handle)
{
	unsigned int i;

	/* Send every reader to the kernel before the grant goes. */
	for (i = 0; i < handle->set->nr_counters; i++)
		WRITE_ONCE(handle->set->page->event[i].owner, PMUUSER_OWNER_NONE);
	if (handle->notifier)
		pmuuser_notifier_stop(handle->notifier);
	else
		perf_event_release_kernel(handle->carrier);
	handle->notifier = NULL;
	handle->carrier = NULL;
}

static long handle_control(struct handle *handle, const struct pmuuser_ioc_control __user *user)
{
	struct pmuuser_ioc_control arg;
	int err;

	err = pmuuser_copy_arg(&arg, sizeof(arg), user);
	if (err)
		return err;
	if (arg.op < PMUUSER_CONTROL_ENABLE || arg.op > PMUUSER_CONTROL_CLOSE ||
	    (arg.value && arg.op != PMUUSER_CONTROL_RESET) || !pmuuser_is_zero(arg.reserved))
		return -EINVAL;

	mutex_lock(&handle->mutex);
	if (!is_open(handle))
		err = -ESHUTDOWN;
	else if (arg.op != PMUUSER_CONTROL_CLOSE)
		pmuuser_visit(handle->set, apply_control, &arg);
	else if (current->mm == handle->mm)
		close_set(handle);
	else
		err = -EPERM;
	mutex_unlock(&handle->mutex);
	return err;
}

static long handle_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case PMUUSER_IOC_READ:
		return handle_read(file->private_data, (void __user *)arg);
	case PMUUSER_IOC_CONTROL:
		return handle_control(file->private_data, (void __user *)arg);
	default:
		return -ENOTTY;
	}
}

static vm_fault_t handle_fault(struct vm_fault *vmf)
{
	const struct handle *handle = vmf->vma->vm_file->private_data;
	struct pmuuser_page *page = vmf->vma->vm_mm == handle->mm ? handle->set->page :
								    foreign_page;

	vmf->page = virt_to_page(page);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct handle_vm_ops = {
	.fault = handle_fault,
};

static int handle_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff || vma_pages(vma) != 1 || !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE)
		return -EACCES;
	vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
	/* A child keeps the mapping but not the page, and faults in its own. */
	vm_flags_set(vma, VM_WIPEONFORK | VM_DONTEXPAND);
	vma->vm_ops = &handle_vm_ops;
	return 0;
}

static __poll_t handle_poll(struct file *file, poll_table *wait)
{
	const struct handle *handle = file->private_data;

	poll_wait(file, &handle->set->no_heirs, wait);
	return atomic_read(&handle->set->heirs) ? 0 : EPOLLHUP;
}

static void free_handle(struct handle *handle)
{
	if (is_open(handle))
		close_set(handle);
	pmuuser_set_put(handle->set);
	mmdrop(handle->mm);
	pmuuser_quota_refund(handle->quota);
	kfree(handle);
}

static int handle_release(struct inode *inode, struct file *file)
{
	free_handle(file->private_data);
	return 0;
}

static const struct file_operations handle_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = handle_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = handle_mmap,
	.poll = handle_poll,
	.release = handle_release,
};

static struct pmuuser_page *new_page(gfp_t gfp)
{
	struct pmuuser_page *page = (void *)get_zeroed_page(gfp);
	unsigned int i;

	for (i = 0; page && i < PMUUSER_ABI_EVENTS; i++) {
		page->event[i].owner = PMUUSER_OWNER_NONE;
		page->event[i].slot = PMUUSER_SLOT_NONE;
	}
	return page;
}

/* The fields that pmuuser_set_publish() leaves alone. */
static void describe_in_page(const struct pmuuser_set *set, u64 owner)
{
	struct pmuuser_page_event *event = set->page->event;
	const struct pmuuser_counter *counter;

	set->page->size = sizeof(*set->page);
	set->page->nr_events = set->nr_counters;
	for_each_counter(counter, set) {
		bool soft = pmuuser_is_soft(counter);

		if (soft ? pmuuser_soft_is_in_page(counter->code[0]) : set->grant)
			event->owner = owner;
		event->slot = counter->slot;
		event->width = counter->format.page_width;
		event->raw_bits = soft ? 64 : hweight64(counter->format.keep);
		event++;
	}
}

static struct handle *new_handle(struct pmuuser_set *set)
{
	struct pmuuser_quota *quota = pmuuser_quota_charge();
	struct handle *handle;

	if (IS_ERR(quota))
		return ERR_CAST(quota);
	set->page = new_page(GFP_KERNEL_ACCOUNT);
	handle = set->page ? kzalloc(sizeof(*handle), GFP_KERNEL_ACCOUNT) : NULL;
	if (!handle) {
		pmuuser_quota_refund(quota);
		return ERR_PTR(-ENOMEM);
	}
	mutex_init(&handle->mutex);
	handle->quota = quota;
	kref_get(&set->ref);
	handle->set = set;
	mmgrab(current->mm);
	handle->mm = current->mm;
	return handle;
}

static int start_following(struct handle *handle, bool inherit)
{
	struct pmuuser_notifier *notifier = inherit ? NULL : pmuuser_notifier_start(handle->set);
	struct perf_event *carrier = notifier ? NULL : pmuuser_pmu_carry(handle->set, inherit);

	if (IS_ERR(notifier))
		return PTR_ERR(notifier);
	if (IS_ERR(carrier))
		return PTR_ERR(carrier);
	handle->notifier = notifier;
	handle->carrier = carrier;
	return 0;
}

/* Start @set on the current thread. Returns a descriptor, which has its own reference. */
int pmuuser_handle_open(struct pmuuser_set *set, u64 owner, bool inherit)
{
	struct handle *handle = new_handle(set);
	int ret;

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	ret = start_following(handle, inherit);
	if (!ret) {
		describe_in_page(set, owner);
		ret = anon_inode_getfd("[pmuuser]", &handle_fops, handle, O_RDONLY | O_CLOEXEC);
	}
	if (ret < 0)
		free_handle(handle);
	return ret;
}

int __init pmuuser_handle_init(void)
{
	foreign_page = new_page(GFP_KERNEL);
	return foreign_page ? 0 : -ENOMEM;
}

void pmuuser_handle_exit(void)
{
	free_page((unsigned long)foreign_page);
}
