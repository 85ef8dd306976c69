// SPDX-License-Identifier: GPL-2.0-only
/* /dev/pmuuser: describing the machine, and opening sets. */
#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include <pmuuser_release.h>

#include "compat.h"
#include "device.h"
#include "machine.h"
#include "perf_pmu.h"
#include "run.h"
#include "soft.h"
#include "thread.h"
#include "vpmu.h"

#define OPEN_FLAGS                                                               \
	(PMUUSER_OPEN_DISABLED | PMUUSER_OPEN_DIRECT | PMUUSER_OPEN_OWN_CYCLES | \
	 PMUUSER_OPEN_INSTRUCTION_SLOT)
#define LEVEL_FLAGS (PMUUSER_EVENT_USER | PMUUSER_EVENT_KERNEL)

static bool apple_el0;
module_param(apple_el0, bool, 0644);
MODULE_PARM_DESC(
	apple_el0,
	"On Apple cores, give direct reads, and with them writes, to all who can open the device");

static bool may_read_directly(void)
{
	/* AArch32 has other instructions, which the backstop does not know. */
	if (in_compat_syscall())
		return false;
	return !pmuuser_machine.family->el0_can_write || READ_ONCE(apple_el0) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static void describe(struct pmuuser_ioc_info *info, u32 size)
{
	u64 borrowed = pmuuser_borrowed();
	const struct pmuuser_type *type;

	*info = (struct pmuuser_ioc_info){
		.size = size,
		.features = (may_read_directly() ? PMUUSER_FEATURE_DIRECT : 0) |
			    (pmuuser_trap_armed ? PMUUSER_FEATURE_BACKSTOP : 0) |
			    (pmuuser_run_has_registers() ? PMUUSER_FEATURE_OWN_PMU : 0) |
			    PMUUSER_FEATURE_RUN | PMUUSER_FEATURE_CPU_TYPES,
		.family = pmuuser_machine.family->id,
		.nr_types = pmuuser_machine.nr_types,
		.usable = lower_32_bits(pmuuser_machine.usable),
		.borrowed = lower_32_bits(borrowed),
		.max_sets = READ_ONCE(pmuuser_max_sets),
		.perf_type = pmuuser_pmu.type,
		.version = PMUUSER_RELEASE,
		.usable_high = upper_32_bits(pmuuser_machine.usable),
		.borrowed_high = upper_32_bits(borrowed),
	};
	for_each_core_type(type) {
		struct pmuuser_ioc_type *out = &info->types[type->index];

		strscpy(out->name, type->pmu->pmu.name, sizeof(out->name));
		out->perf_type = type->pmu->pmu.type;
		out->slots = lower_32_bits(type->slots);
		out->slots_high = upper_32_bits(type->slots);
		out->width = type->width;
		out->cycle_width = type->cycle_width;
	}
}

static long device_info(struct pmuuser_ioc_info __user *user)
{
	struct pmuuser_ioc_info info;
	int err = pmuuser_copy_arg(&info, sizeof(info), PMUUSER_INFO_SIZE_VER0, user);

	if (err)
		return err;
	describe(&info, min_t(u32, info.size, sizeof(info)));
	return pmuuser_return_arg(user, info.size, &info, sizeof(info));
}

static long device_holders(struct pmuuser_ioc_holders __user *user)
{
	struct pmuuser_ioc_holder *holders;
	struct pmuuser_ioc_holders arg;
	unsigned int nr;
	int err;

	err = pmuuser_copy_arg(&arg, sizeof(arg), PMUUSER_HOLDERS_SIZE_VER0, user);
	if (err)
		return err;
	if (arg.nr_holders > PMUUSER_ABI_HOLDERS || !pmuuser_is_zero(arg.reserved))
		return -EINVAL;
	if (!perfmon_capable())
		return -EPERM;
	holders = kvmalloc_array(arg.nr_holders, sizeof(*holders), GFP_KERNEL_ACCOUNT);
	if (!holders)
		return -ENOMEM;

	nr = pmuuser_thread_list(holders, arg.nr_holders);
	if (copy_to_user(u64_to_user_ptr(arg.holders), holders,
			 array_size(min(nr, arg.nr_holders), sizeof(*holders))) ||
	    put_user(nr, &user->nr_holders))
		err = -EFAULT;
	kvfree(holders);
	return err;
}

static int check_event(const struct pmuuser_ioc_event *event, u32 types)
{
	bool software = event->flags & PMUUSER_EVENT_SOFTWARE;
	u32 levels = event->flags & ~PMUUSER_EVENT_SOFTWARE;
	unsigned int i;

	if (event->reserved)
		return -EINVAL;
	for (i = software ? 1 : 0; i < PMUUSER_ABI_TYPES; i++) {
		if (event->code[i] && !(event->types & BIT(i)))
			return -EINVAL;
	}
	if (software) {
		if (event->types || !pmuuser_soft_exists(event->code[0], levels))
			return -EINVAL;
	} else if (!levels || levels & ~LEVEL_FLAGS || !event->types || event->types & ~types) {
		return -EINVAL;
	}
	/* perf checks nothing for a kernel counter. */
	return event->flags & PMUUSER_EVENT_KERNEL && compat_allow_kernel() ? -EACCES : 0;
}

/* Returns a bit for each core type that the set's events may name. */
static int read_cpu_types(struct pmuuser_set *set, const struct pmuuser_ioc_open *arg)
{
	unsigned int cpu, types = 0;

	if (!arg->cpu_types)
		return pmuuser_all_types();
	set->device.cpu_types = kzalloc(nr_cpu_ids, GFP_KERNEL_ACCOUNT);
	if (!set->device.cpu_types)
		return -ENOMEM;
	if (copy_from_user(set->device.cpu_types, u64_to_user_ptr(arg->cpu_types),
			   min_t(u64, arg->nr_cpus, nr_cpu_ids)))
		return -EFAULT;
	for_each_possible_cpu(cpu) {
		if (set->device.cpu_types[cpu] >= PMUUSER_ABI_TYPES)
			return -EINVAL;
		types |= BIT(set->device.cpu_types[cpu]);
	}
	return types;
}

static int read_events(struct pmuuser_set *set, const struct pmuuser_ioc_event __user *events,
		       u32 types)
{
	struct pmuuser_ioc_event event;
	unsigned int i;
	int err;

	for (i = 0; i < set->nr_counters; i++) {
		struct pmuuser_counter *counter = &set->counters[i];

		if (copy_from_user(&event, &events[i], sizeof(event)))
			return -EFAULT;
		err = check_event(&event, types);
		if (err) {
			set->failed = i;
			return err;
		}
		counter->types = event.types;
		memcpy(counter->code, event.code, sizeof(counter->code));
		if (pmuuser_is_soft(counter)) {
			counter->filter = event.flags & LEVEL_FLAGS;
			set->device.nr_soft++;
			continue;
		}
		counter->filter = pmuuser_machine.family->filter(
			event.flags & PMUUSER_EVENT_USER, event.flags & PMUUSER_EVENT_KERNEL);
	}
	return 0;
}

static int check_open(const struct pmuuser_ioc_open *arg)
{
	if (arg->flags & ~OPEN_FLAGS || !pmuuser_is_zero(arg->reserved))
		return -EINVAL;
	if (!arg->nr_events || arg->nr_events > PMUUSER_ABI_EVENTS)
		return -EINVAL;
	return !arg->cpu_types == !arg->nr_cpus ? 0 : -EINVAL;
}

static long device_open_set(struct pmuuser_ioc_open __user *user)
{
	struct pmuuser_ioc_open arg;
	struct pmuuser_set *set;
	int ret;

	ret = pmuuser_copy_arg(&arg, sizeof(arg), PMUUSER_OPEN_SIZE_VER0, user);
	if (ret)
		return ret;
	if (put_user(arg.nr_events, &user->failed_event))
		return -EFAULT;
	ret = check_open(&arg);
	if (ret)
		return ret;

	set = pmuuser_set_new(PMUUSER_SET_DEVICE, arg.nr_events, GFP_KERNEL_ACCOUNT);
	if (!set)
		return -ENOMEM;
	/* The owner may read a register on any core, even where its event is not counted. */
	set->types = pmuuser_all_types();
	set->counting = arg.flags & PMUUSER_OPEN_DISABLED ? 0 : U64_MAX;
	set->device.flags = may_read_directly() ? arg.flags : arg.flags & ~PMUUSER_OPEN_DIRECT;
	/* With this set's access, the thread's first read of its own PMU would not trap. */
	if (set->device.flags & PMUUSER_OPEN_DIRECT)
		pmuuser_vpmu_wake();

	ret = read_cpu_types(set, &arg);
	if (ret >= 0)
		ret = read_events(set, u64_to_user_ptr(arg.events), ret);
	if (!ret)
		ret = pmuuser_set_file_open(set, arg.owner);
	if (ret < 0 && put_user(set->failed, &user->failed_event))
		ret = -EFAULT;
	pmuuser_set_put(set);
	return ret;
}

static long device_run(const struct pmuuser_ioc_run __user *user)
{
	struct pmuuser_ioc_run arg;
	int err;

	err = pmuuser_copy_arg(&arg, sizeof(arg), PMUUSER_RUN_SIZE_VER0, user);
	if (err)
		return err;
	if (arg.flags & ~(PMUUSER_RUN_KERNEL | PMUUSER_RUN_PERF_ONLY) ||
	    !pmuuser_is_zero(arg.reserved))
		return -EINVAL;
	if (arg.flags & PMUUSER_RUN_KERNEL && compat_allow_kernel())
		return -EACCES;

	err = pmuuser_run(arg.flags);
	/* With no backstop the first access would be a SIGILL. */
	return err || pmuuser_trap_armed ? err : pmuuser_vpmu_wake();
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case PMUUSER_IOC_INFO:
		return device_info((void __user *)arg);
	case PMUUSER_IOC_OPEN:
		return device_open_set((void __user *)arg);
	case PMUUSER_IOC_HOLDERS:
		return device_holders((void __user *)arg);
	case PMUUSER_IOC_RUN:
		return device_run((void __user *)arg);
	default:
		return -ENOTTY;
	}
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = nonseekable_open,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

struct miscdevice pmuuser_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_fops,
	.mode = 0660,
};
