// SPDX-License-Identifier: GPL-2.0-only
/* The C++ half of unwind_test. */

extern "C" void throw_something(void *)
{
	throw 7;
}

extern "C" bool catches(void (*function)(void *), void *arg)
{
	try {
		function(arg);
	} catch (int thrown) {
		return thrown == 7;
	}
	return false;
}
