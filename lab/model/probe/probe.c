// SPDX-License-Identifier: GPL-2.0-only
/* The probe's use of the board: its serial port, interrupt controller and firmware. */
#include "probe.h"

#define UART_DATA 0x9000000
#define GICD_CTLR 0x8000000
#define GICR_IGROUPR0 0x80b0080
#define GICR_ISENABLER0 0x80b0100
#define GICR_ISPENDR0 0x80b0200
#define GICD_ENABLE_GROUP1 BIT(1)
#define PMU_INTERRUPT BIT(23)
#define WAKE_INTERRUPT BIT(0)

#define PSCI_CPU_SUSPEND 0xc4000001
#define PSCI_CPU_OFF 0x84000002
#define PSCI_CPU_ON 0xc4000003
#define PSCI_AFFINITY_INFO 0xc4000004
#define PSCI_SYSTEM_OFF 0x84000008
#define PSCI_SYSTEM_SUSPEND 0xc400000e
#define PSCI_POWER_DOWN BIT(16)
#define PSCI_IS_OFF 1

#define HCR_VM BIT(0)
#define HCR_TGE BIT(27)
#define SPSR_EL0 0x3c0
#define SPSR_EL1 0x3c5

static void poke(uintptr_t address, uint32_t value)
{
	__asm__ __volatile__("str %w0, [%1]" : : "r"(value), "r"(address));
}

static uint32_t peek(uintptr_t address)
{
	uint32_t value;

	__asm__ __volatile__("ldr %w0, [%1]" : "=r"(value) : "r"(address));
	return value;
}

static uint64_t psci(uint64_t function, uint64_t a, uint64_t b, uint64_t c)
{
	register uint64_t x0 __asm__("x0") = function;
	register uint64_t x1 __asm__("x1") = a;
	register uint64_t x2 __asm__("x2") = b;
	register uint64_t x3 __asm__("x3") = c;

	__asm__ __volatile__("smc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3) : "memory");
	return x0;
}

static void print(const char *text)
{
	while (*text)
		poke(UART_DATA, *text++);
}

void show_text(const char *name, const char *text)
{
	print(name);
	print("=");
	print(text);
	print("\n");
}

void show(const char *name, uint64_t value)
{
	char text[21], *digit = &text[20];

	*digit = '\0';
	do {
		*--digit = '0' + value % 10;
		value /= 10;
	} while (value);
	show_text(name, digit);
}

static const char *ending(uint64_t syndrome)
{
	switch (syndrome >> 26) {
	case 0x00:
		return "undefined";
	case 0x15: /* SVC */
	case 0x16: /* HVC */
		return "allowed";
	case 0x18:
		return "trapped";
	default:
		return "faulted";
	}
}

const char *as_user(const char *code, uint64_t x0)
{
	return ending(run_below(x0, code, SPSR_EL0));
}

/* The guest's kernel is a vector table that hands each syndrome on to EL2. */
__asm__(".balign 2048\n"
	"guest_vectors: .rept 16\n .balign 128\n hvc #1\n .endr");

static const char *as_guest(const char *code, uint64_t x0, uint64_t spsr)
{
	/* One block maps the gigabyte of memory to itself. */
	static _Alignas(4096) uint64_t stage2[512] = { [1] = 0x400007fd };
	uint64_t syndrome, vectors;

	__asm__("adr %0, guest_vectors" : "=r"(vectors));
	set(vbar_el12, vectors);
	set(esr_el12, 0x16 << 26);
	set(vtcr_el2, BIT(31) | BIT(6) | 32);
	set(vttbr_el2, stage2);
	set(hcr_el2, (get(hcr_el2) & ~HCR_TGE) | HCR_VM);
	syndrome = run_below(x0, code, spsr);
	return ending(syndrome >> 26 == 0x16 ? get(esr_el12) : syndrome);
}

const char *as_guest_user(const char *code, uint64_t x0)
{
	return as_guest(code, x0, SPSR_EL0);
}

const char *as_guest_kernel(const char *code, uint64_t x0)
{
	return as_guest(code, x0, SPSR_EL1);
}

bool interrupt_raised(void)
{
	return peek(GICR_ISPENDR0) & PMU_INTERRUPT;
}

static void (*mark_core)(void);
static bool (*core_is_marked)(void);
static bool second_was_marked;
static uint64_t second_midr;

static void second_core(void)
{
	second_midr = get(midr_el1);
	second_was_marked = core_is_marked();
	mark_core();
	psci(PSCI_CPU_OFF, 0, 0, 0);
}

static void cycle_second_core(void)
{
	second_midr = 0;
	psci(PSCI_CPU_ON, 1, (uintptr_t)second_start, (uintptr_t)second_core);
	while (psci(PSCI_AFFINITY_INFO, 1, 0, 0) != PSCI_IS_OFF || !second_midr)
		__asm__ __volatile__("yield");
}

static void show_fate(const char *name, bool happened, bool kept)
{
	show_text(name, !happened ? "refused" : kept ? "kept" : "lost");
}

void probe_power(void (*mark)(void), bool (*marked)(void))
{
	bool happened;

	mark_core = mark;
	core_is_marked = marked;
	cycle_second_core();
	cycle_second_core();
	show_fate("hotplug", true, second_was_marked);
	show("second-part", second_midr >> 4 & 0xfff);

	/* A pending interrupt, masked by PSTATE, ends each sleep at once. */
	poke(GICD_CTLR, GICD_ENABLE_GROUP1);
	poke(GICR_IGROUPR0, WAKE_INTERRUPT);
	poke(GICR_ISENABLER0, WAKE_INTERRUPT);
	poke(GICR_ISPENDR0, WAKE_INTERRUPT);
	set(icc_pmr_el1, 0xff);
	set(icc_igrpen1_el1, 1);

	mark();
	happened = !psci(PSCI_CPU_SUSPEND, 0, 0, 0);
	show_fate("standby", happened, marked());
	happened = suspend(PSCI_CPU_SUSPEND, PSCI_POWER_DOWN, (uintptr_t)resume, 0) == 1;
	show_fate("idle-state", happened, marked());
	mark();
	happened = suspend(PSCI_SYSTEM_SUSPEND, (uintptr_t)resume, 0, 0) == 1;
	show_fate("suspend", happened, marked());
}

void probe(void)
{
	show("part", get(midr_el1) >> 4 & 0xfff);
	if ((get(id_aa64dfr0_el1) >> 8 & 0xf) == 0xf)
		probe_apple();
	else
		probe_pmuv3();
}

/* Sleep for good, with no timer but one that has expired, as a kernel that has ended may. */
void probe_sleep(void)
{
	set(cntv_tval_el0, 100);
	set(cntv_ctl_el0, 1);
	show("asleep", 1);
	for (;;)
		__asm__ __volatile__("wfi");
}

void power_off(void)
{
	psci(PSCI_SYSTEM_OFF, 0, 0, 0);
}
