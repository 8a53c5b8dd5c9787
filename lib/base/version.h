/* version.h - what Kuntur says that it is. */
#pragma once

#define KUNTUR_VERSION "0.1.0"

/* The HTCondor release whose behaviour scripts can count on. They compare against this number. */
#define CONDOR_VERSION_NUMBER "24.0.0"
#define CONDOR_VERSION                                                                             \
    "$CondorVersion: " CONDOR_VERSION_NUMBER " 2026-12-25 BuildID: Kuntur-" KUNTUR_VERSION " $"
