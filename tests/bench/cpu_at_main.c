/* Prints the milliseconds of CPU that this process has used before main. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>

int main(void)
{
    struct rusage usage;
    struct timeval total;

    if (getrusage(RUSAGE_SELF, &usage) < 0) {
        return 1;
    }
    timeradd(&usage.ru_utime, &usage.ru_stime, &total);
    return printf("%.3f\n", 1e3 * (double)total.tv_sec + (double)total.tv_usec / 1e3) < 0;
}
