/* stock_macros.c - shorthands that HTCondor predefines, and that sites' policies are written in.
 * No program reads them, but a policy that lacked them would lose its terms without a word. */
#include "lib/base/text.h"
#include "lib/config/internal.h"

#define IS_SUBSYSTEM(name) "$EVAL(\"$(SUBSYSTEM)\" == \"" name "\")"

static const struct {
    const char *name;
    const char *value;
} stock_macros[] = {
    { "MINUTE", "60" },
    { "HOUR", "3600" },
    { "StateTimer", "(time() - EnteredCurrentState)" },
    { "ActivityTimer", "(time() - EnteredCurrentActivity)" },
    { "ActivationTimer", "ifThenElse(JobStart =!= UNDEFINED, (time() - JobStart), 0)" },
    { "BackgroundLoad", "0.3" },
    { "HighLoad", "0.5" },
    { "StartIdleTime", "15 * $(MINUTE)" },
    { "ContinueIdleTime", "5 * $(MINUTE)" },
    { "MaxSuspendTime", "10 * $(MINUTE)" },
    { "MaxVacateTime", "10 * $(MINUTE)" },
    { "SmallJob", "(TARGET.ImageSize < (15 * 1024))" },
    { "MediumJob", "(!$(SmallJob) && !$(BigJob))" },
    { "BigJob", "(TARGET.ImageSize >= (50 * 1024))" },
    { "STANDARD", "1" },
    { "VANILLA", "5" },
    { "MPI", "8" },
    { "VM", "13" },
    { "IsStandard", "(TARGET.JobUniverse == $(STANDARD))" },
    { "IsVanilla", "(TARGET.JobUniverse == $(VANILLA))" },
    { "IsMPI", "(TARGET.JobUniverse == $(MPI))" },
    { "IsVM", "(TARGET.JobUniverse == $(VM))" },
    { "IsMaster", IS_SUBSYSTEM("MASTER") },
    { "IsCollector", IS_SUBSYSTEM("COLLECTOR") },
    { "IsNegotiator", IS_SUBSYSTEM("NEGOTIATOR") },
    { "IsSchedd", IS_SUBSYSTEM("SCHEDD") },
    { "IsShadow", IS_SUBSYSTEM("SHADOW") },
    { "IsStartd", IS_SUBSYSTEM("STARTD") },
    { "IsStarter", IS_SUBSYSTEM("STARTER") },
    { "IsSubmit", IS_SUBSYSTEM("SUBMIT") },
};

const char *stock_macro_value(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(stock_macros); i++) {
        if (text_equal_nocase(stock_macros[i].name, name)) {
            return stock_macros[i].value;
        }
    }
    return NULL;
}

void stock_macro_names(struct strings *names)
{
    for (size_t i = 0; i < COUNT_OF(stock_macros); i++) {
        strings_add(names, stock_macros[i].name);
    }
}
