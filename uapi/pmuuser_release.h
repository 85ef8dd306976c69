/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* The release of the module, the library, the command and the packages. */
#ifndef _UAPI_PMUUSER_RELEASE_H
#define _UAPI_PMUUSER_RELEASE_H

#define PMUUSER_RELEASE "1.1.0"

#endif /* _UAPI_PMUUSER_RELEASE_H */
