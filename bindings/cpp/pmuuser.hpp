/* SPDX-License-Identifier: MIT */
/*
 * libpmuuser for C++17, in the namespace "pmu", since C has taken "pmuuser".
 * docs/cpp.md is the manual. The profiler is apart, in <pmuuser_profile.hpp>.
 */
#ifndef PMUUSER_HPP
#define PMUUSER_HPP

#include <pmuuser_google.hpp>
#include <pmuuser_harness.hpp>
#include <pmuuser_set.hpp>
#include <pmuuser_zone.hpp>

#endif /* PMUUSER_HPP */
