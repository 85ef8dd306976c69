// SPDX-License-Identifier: GPL-2.0-only
/* The shared library as a plugin's: loaded, unloaded and loaded again. */
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>

#include "counting.h"

#define LIBRARY "libpmuuser.so.0"

static bool load_use_and_unload(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	__typeof__(pmuuser_core_type_of) *type_of;

	if (!library)
		return false;
	type_of = dlsym(library, "pmuuser_core_type_of");
	return type_of(-1) == -ENOENT && !dlclose(library);
}

TEST(reloading_leaks_nothing)
{
	size_t bytes;

	NEED(load_use_and_unload() || in_lab(), "needs the library installed");
	ASSERT_TRUE(load_use_and_unload());
	bytes = mallinfo2().uordblks;
	for (int i = 0; i < 10; i++)
		ASSERT_TRUE(load_use_and_unload());
	EXPECT_EQ(mallinfo2().uordblks, bytes);
}

static int find_tls_size(struct dl_phdr_info *object, size_t size, void *unused)
{
	for (int i = 0; strstr(object->dlpi_name, LIBRARY) && i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_TLS)
			return object->dlpi_phdr[i].p_memsz;
	return 0;
}

/* glibc keeps 512 bytes for all such libraries together. */
TEST(static_tls_is_small)
{
	int size;

	NEED(dlopen(LIBRARY, RTLD_NOW), "needs the library installed");
	size = dl_iterate_phdr(find_tls_size, NULL);
	TH_LOG("%d bytes", size);
	EXPECT_GT(size, 0);
	EXPECT_LE(size, 256);
}

static void *fail(void *cpu)
{
	bool fresh = !strcmp(pmuuser_error(), "no error");

	pmuuser_core_type_of((uintptr_t)cpu);
	return fresh && strstr(pmuuser_error(), "CPU 7777 ") ? cpu : NULL;
}

TEST(each_thread_has_its_message_until_it_ends)
{
	size_t bytes = 0;

	pmuuser_core_type_of(9999);
	for (int i = 0; i < 10; i++) {
		pthread_t thread;
		void *result;

		ASSERT_EQ(pthread_create(&thread, NULL, fail, (void *)7777), 0);
		pthread_join(thread, &result);
		EXPECT_NE(result, NULL);
		bytes = bytes ?: mallinfo2().uordblks;
	}
	EXPECT_EQ(mallinfo2().uordblks, bytes);
	EXPECT_NE(strstr(pmuuser_error(), "CPU 9999 "), NULL);
}

TEST_HARNESS_MAIN
