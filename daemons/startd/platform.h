/* platform.h - facts about the processor, the kernel and the scratch disk that jobs match on. */
#pragma once

#include "lib/classad/classad.h"

/* Microarch, has_avx2 and its kin, and CpuFamily and its kin, from the text of /proc/cpuinfo. */
void platform_describe_processor(const char *cpuinfo, struct classad *ad);

/* Those for this machine, and Utsname*, VirtualMemory and HasRotationalScratch. */
void platform_describe(const char *execute_folder, struct classad *ad);
