/* on_demand.h - stand-ins for the functions of system libraries that a command seldom calls.
 *
 * Loading four such libraries takes a fifth of a short command's time. A program that is linked
 * with these objects (see mk/on_demand.mk) loads each only at its first call. If it calls a
 * function that has no stand-in, the linker adds that library in the usual way. */
#pragma once

/* Never NULL: it ends the program as the loader would have, before main. */
void *on_demand_find(const char *library, const char *function);

/* Some libraries' names for their functions are macros. */
#define ON_DEMAND_TEXT(name) #name

/* Defines a function of LIBRARY. The compiler checks it against the library's header. */
#define ON_DEMAND(type, name, arguments, ...)                                                      \
    type name(__VA_ARGS__)                                                                         \
    {                                                                                              \
        static __typeof__(name) *loaded;                                                           \
                                                                                                   \
        loaded = loaded ?: on_demand_find(LIBRARY, ON_DEMAND_TEXT(name));                          \
        return loaded arguments;                                                                   \
    }
