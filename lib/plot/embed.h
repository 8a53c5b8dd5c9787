/* embed.h - a text file of the sources as a string in the program. mk/embedded.mk lists them. */
#pragma once

#define EMBED(name, path)                                                                          \
    extern const char(name)[];                                                                     \
    __asm__(".pushsection .rodata." #name ",\"a\"\n"                                               \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n" #name ":\n"                                                      \
            ".incbin \"" path "\"\n"                                                               \
            ".byte 0\n"                                                                            \
            ".popsection")
