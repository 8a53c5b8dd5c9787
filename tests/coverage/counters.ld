/* Gathers gcov's counters on pages of their own, for counters.c. */
SECTIONS
{
    .counters (NOLOAD) : ALIGN(64K)
    {
        HIDDEN(counters_start = .);
        *(.bss.__gcov0.*)
        . = ALIGN(64K);
        HIDDEN(counters_end = .);
    }
    HIDDEN(build_id_note = ADDR(.note.gnu.build-id));
}
INSERT BEFORE .bss;
