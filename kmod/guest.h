/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMUUSER_GUEST_H
#define PMUUSER_GUEST_H

void pmuuser_guest_init(void);
void pmuuser_guest_exit(void);

#endif /* PMUUSER_GUEST_H */
