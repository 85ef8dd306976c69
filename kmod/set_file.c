// SPDX-License-Identifier: GPL-2.0-only
/* The file that stands for one of the device's sets. Any thread or process may hold it. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "compat.h"
#include "counts.h"
#include "device.h"
#include "notifier.h"
#include "perf_pmu.h"
#include "soft.h"
#include "switch.h"

static_assert(sizeof(struct pmuuser_page) <= SZ_4K);

unsigned int pmuuser_max_sets = 16384;
module_param_named(max_sets, pmuuser_max_sets, uint, 0644);
MODULE_PARM_DESC(max_sets, "How many sets one user may hold (default 16384)");

static DEFINE_MUTEX(quota_mutex);
static DEFINE_XARRAY_FLAGS(sets_of_user, XA_FLAGS_ACCOUNT);

/* Charge @user for one set more, or for one fewer, which cannot fail. */
static int charge(kuid_t user, int change)
{
	unsigned long uid = __kuid_val(user), sets;
	int err = -EDQUOT;

	mutex_lock(&quota_mutex);
	sets = xa_to_value(xa_load(&sets_of_user, uid)) + change;
	if (change < 0 || sets <= READ_ONCE(pmuuser_max_sets))
		err = xa_err(
			xa_store(&sets_of_user, uid, sets ? xa_mk_value(sets) : NULL, GFP_KERNEL));
	mutex_unlock(&quota_mutex);
	return err;
}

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

static long set_file_read(struct pmuuser_set *set, struct pmuuser_ioc_read __user *user)
{
	unsigned int nr = set->nr_counters;
	struct pmuuser_ioc_read arg;
	struct reading reading;
	int err;

	err = pmuuser_copy_arg(&arg, sizeof(arg), PMUUSER_READ_SIZE_VER0, user);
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

	pmuuser_visit(set, take_reading, &reading);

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
	if (pmuuser_return_arg(user, arg.size, &arg, sizeof(arg)))
		err = -EFAULT;
	kfree(reading.split);
	return err;
}

static void apply_control(struct pmuuser_set *set, void *data)
{
	const struct pmuuser_ioc_control *arg = data;
	struct pmuuser_counter *counter;

	if (arg->op != PMUUSER_CONTROL_RESET) {
		set->counting = arg->op == PMUUSER_CONTROL_ENABLE ? U64_MAX : 0;
		pmuuser_soft_show_clocks(set);
		return;
	}
	for_each_counter(counter, set) {
		counter->count = arg->value;
		memset(counter->split, 0, sizeof(counter->split));
	}
	pmuuser_page_put_split(set);
}

static void close_set(struct pmuuser_set *set)
{
	unsigned int i;

	/* Send every reader to the kernel before the grant goes. */
	for (i = 0; i < set->nr_counters; i++)
		WRITE_ONCE(set->device.page->event[i].owner, PMUUSER_OWNER_NONE);
	if (set->event)
		perf_event_release_kernel(set->event);
	else
		pmuuser_notifier_stop(set);
	pmuuser_soft_release(set);
	set->device.open = false;
}

static long set_file_control(struct pmuuser_set *set, const struct pmuuser_ioc_control __user *user)
{
	struct pmuuser_ioc_control arg;
	int err;

	err = pmuuser_copy_arg(&arg, sizeof(arg), PMUUSER_CONTROL_SIZE_VER0, user);
	if (err)
		return err;
	if (arg.op < PMUUSER_CONTROL_ENABLE || arg.op > PMUUSER_CONTROL_CLOSE ||
	    (arg.value && arg.op != PMUUSER_CONTROL_RESET) || !pmuuser_is_zero(arg.reserved))
		return -EINVAL;

	mutex_lock(&set->device.mutex);
	if (!set->device.open)
		err = -ESHUTDOWN;
	else if (arg.op != PMUUSER_CONTROL_CLOSE)
		pmuuser_visit(set, apply_control, &arg);
	else if (current->mm == set->device.mm)
		close_set(set);
	else
		err = -EPERM;
	mutex_unlock(&set->device.mutex);
	return err;
}

static long set_file_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case PMUUSER_IOC_READ:
		return set_file_read(file->private_data, (void __user *)arg);
	case PMUUSER_IOC_CONTROL:
		return set_file_control(file->private_data, (void __user *)arg);
	case PMUUSER_IOC_REFRESH:
		return arg ? -EINVAL : pmuuser_refresh(file->private_data);
	default:
		return -ENOTTY;
	}
}

/* A page that sends every read to the kernel. */
static struct pmuuser_page *new_page(void)
{
	struct pmuuser_page *page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	unsigned int i;

	for (i = 0; page && i < PMUUSER_ABI_EVENTS; i++) {
		page->event[i].owner = PMUUSER_OWNER_NONE;
		page->event[i].slot = PMUUSER_SLOT_NONE;
	}
	return page;
}

/* Another address space gets a blank, so that a forked child does not pose as the owner. */
static vm_fault_t set_file_fault(struct vm_fault *vmf)
{
	const struct pmuuser_set *set = vmf->vma->vm_file->private_data;
	bool own = vmf->vma->vm_mm == set->device.mm;
	struct pmuuser_page *page = own ? set->device.page : new_page();
	unsigned int i;

	if (!page)
		return VM_FAULT_OOM;
	vmf->page = virt_to_page(page);
	if (own) {
		get_page(vmf->page);
		return 0;
	}
	/* No counter's offset is odd. */
	page->epoch = U32_MAX;
	page->stamp = U64_MAX;
	for (i = 0; i < PMUUSER_ABI_EVENTS; i++)
		page->event[i].offset = U64_MAX;
	return 0;
}

static const struct vm_operations_struct set_file_vm_ops = {
	.fault = set_file_fault,
};

static void take_count(struct pmuuser_set *set, void *data)
{
	u64 *index_then_value = data;
	const struct pmuuser_counter *counter = &set->counters[*index_then_value];

	*index_then_value = pmuuser_to_register(counter, counter->count);
}

/* If @address is in the page of a set that has @slot, get what that register holds. */
bool pmuuser_set_file_peek(unsigned long address, unsigned int slot, u64 *value)
{
	const struct vm_area_struct *vma;
	struct pmuuser_set *set;
	bool found = false;

	address = untagged_addr(address);
	mmap_read_lock(current->mm);
	vma = find_vma_intersection(current->mm, address, address + 1);
	if (vma && vma->vm_ops == &set_file_vm_ops) {
		set = vma->vm_file->private_data;
		*value = 0;
		while (*value < set->nr_counters && set->counters[*value].slot != slot)
			++*value;
		found = *value < set->nr_counters;
		if (found)
			pmuuser_visit(set, take_count, value);
	}
	mmap_read_unlock(current->mm);
	return found;
}

static int set_file_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff || vma_pages(vma) != 1 || !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE)
		return -EACCES;
	vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
	/* A child keeps the mapping but not the page, and faults in its own. */
	vm_flags_set(vma, VM_WIPEONFORK | VM_DONTEXPAND);
	vma->vm_ops = &set_file_vm_ops;
	return 0;
}

static void put_file_of(struct pmuuser_set *set)
{
	if (set->device.open)
		close_set(set);
	else
		pmuuser_soft_release(set);
	mmdrop(set->device.mm);
	charge(set->device.user, -1);
	pmuuser_set_put(set);
}

static int set_file_release(struct inode *inode, struct file *file)
{
	put_file_of(file->private_data);
	return 0;
}

static const struct file_operations set_file_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = set_file_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = set_file_mmap,
	.release = set_file_release,
};

/* The fields that never change. */
static void describe_in_page(const struct pmuuser_set *set, u64 owner)
{
	struct pmuuser_page_event *event = set->device.page->event;
	const struct pmuuser_counter *counter;

	set->device.page->size = sizeof(*set->device.page);
	set->device.page->nr_events = set->nr_counters;
	for_each_counter(counter, set) {
		bool soft = pmuuser_is_soft(counter);

		if (soft || set->device.flags & PMUUSER_OPEN_DIRECT)
			event->owner = owner;
		event->slot = counter->slot;
		event->width = counter->format.page_width;
		event->raw_bits = soft ? 64 : hweight64(counter->format.keep);
		event++;
	}
}

/* Start @set on the current thread. Returns a descriptor, which has its own reference. */
int pmuuser_set_file_open(struct pmuuser_set *set, u64 owner)
{
	struct pmuuser_device_set *device = &set->device;
	int ret;

	device->page = new_page();
	device->user = current_uid();
	ret = device->page ? charge(device->user, 1) : -ENOMEM;
	if (ret)
		return ret;
	mutex_init(&device->mutex);
	kref_get(&set->ref);
	mmgrab(current->mm);
	device->mm = current->mm;

	ret = pmuuser_soft_prepare(set);
	if (ret) {
		put_file_of(set);
		return ret;
	}
	ret = pmuuser_notifier_start(set);
	if (ret == -ENOENT)
		ret = PTR_ERR_OR_ZERO(pmuuser_pmu_carry(set));
	if (!ret) {
		device->open = true;
		describe_in_page(set, owner);
		ret = anon_inode_getfd("[pmuuser]", &set_file_fops, set, O_RDONLY | O_CLOEXEC);
	}
	if (ret < 0)
		put_file_of(set);
	return ret;
}
