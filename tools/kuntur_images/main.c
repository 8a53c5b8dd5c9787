/* kuntur_images - the slow part of containers, for a startd or a starter. The startd is
 * answered with an ad. docs/protocol.md has the errands. */
#include <stdio.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/ad_writer.h"
#include "tools/kuntur_images/cache.h"
#include "tools/kuntur_images/pull.h"
#include "tools/kuntur_images/run.h"
#include "tools/kuntur_images/survey.h"

int main(int argc, char **argv)
{
    const char *errand = argc > 1 ? argv[1] : "";
    AUTO(classad) *answer = classad_new();
    AUTO_BUFFER text = { 0 };
    struct error error;

    (void)umask(022);
    if (text_equal(errand, "survey") && argc == 6) {
        cache_sweep(argv[2]);
        survey_runtimes(&(struct survey_order){ argv[2], argv[3], argv[4], argv[5] }, answer);
    } else if (text_equal(errand, "sweep") && argc == 3) {
        cache_sweep(argv[2]);
    } else if (text_equal(errand, "pull") && argc == 5) {
        if (pull_image(argv[3], argv[2], argv[4], answer, &error) < 0) {
            classad_set_string(answer, "Failure", error.message);
        }
    } else if (text_equal(errand, "unpack") && argc == 5) {
        return unpack_sif(argv[3], argv[4], argv[2], &error) < 0 ? tool_fail(&error) : EXIT_SUCCESS;
    } else {
        error_set(&error, "kuntur_images is for condor_startd and condor_starter to run");
        return tool_fail(&error);
    }
    classad_print_long(answer, &text);
    (void)fputs(buffer_text(&text), stdout);
    return tool_finish(EXIT_SUCCESS);
}
