/*
 * SPDX-License-Identifier: GPL-2.0-only
 *
 * QEMU's ACPI tables leave the PL031 to the firmware, whose clock has no alarm to
 * end a suspend. A PL031 has no ACPI name, so this borrows the PL061's: Linux
 * then asks the device what it is.
 */
DefinitionBlock ("", "SSDT", 2, "PMUUSR", "LABRTC", 1)
{
	Device (\_SB.RTC0)
	{
		Name (_HID, "ARMH0061")
		Name (_UID, 1)
		Name (_CRS, ResourceTemplate ()
		{
			Memory32Fixed (ReadWrite, 0x09010000, 0x1000)
			Interrupt (ResourceConsumer, Level, ActiveHigh, Exclusive) { 34 }
		})
	}
}
