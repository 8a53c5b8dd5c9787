#include <fcntl.h>
#include <string.h>

#include "daemons/startd/own_limits.h"
#include "daemons/startd/platform.h"
#include "lib/base/file.h"
#include "lib/base/tree.h"
#include "lib/classad/evaluate.h"
#include "tests/unit/testing.h"

/* `files` are pairs of a path and its contents, the first being /proc/self/cgroup's. */
static struct own_limits limits_under(const char *const (*files)[2], size_t count)
{
    char top[] = "/tmp/kuntur-limits-XXXXXX";
    struct error error;

    assert_non_null(mkdtemp(top));
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *path = path_join(top, files[i][0]);
        AUTO_FREE char *folder = xstrndup(path, strrchr(path, '/') - path);

        assert_int_equal(file_make_folders(folder, 0700, &error), 0);
        assert_int_equal(file_replace(path, files[i][1], strlen(files[i][1]), 0600, &error), 0);
    }

    AUTO_FREE char *membership = path_join(top, files[0][0]);
    const struct own_limits limits = own_limits_read(membership, top);

    assert_int_equal(tree_remove(AT_FDCWD, top, &error), 0);
    return limits;
}

static void the_tightest_limit_of_any_v2_ancestor_holds(void **state)
{
    static const char *const files[][2] = {
        { "cgroup", "0::/batch.slice/condor.service\n" },
        { "memory.max", "max\n" },
        { "batch.slice/memory.max", "1073741824\n" },
        { "batch.slice/cpu.max", "max 100000\n" },
        { "batch.slice/condor.service/memory.max", "4294967296\n" },
        { "batch.slice/condor.service/cpu.max", "250000 100000\n" },
    };
    const struct own_limits limits = limits_under(files, COUNT_OF(files));

    (void)state;
    assert_int_equal(limits.memory_mib, 1024);
    assert_int_equal(limits.cpu_count, 3);
    assert_int_equal(limits_under(files, 2).memory_mib, INT64_MAX);
}

static void a_v1_container_sees_its_limits_at_the_top(void **state)
{
    static const char *const files[][2] = {
        { "cgroup", "4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n0::/\n" },
        { "memory/memory.limit_in_bytes", "536870912\n" },
        { "cpu,cpuacct/cpu.cfs_quota_us", "200000\n" },
        { "cpu,cpuacct/cpu.cfs_period_us", "100000\n" },
    };
    const struct own_limits limits = limits_under(files, COUNT_OF(files));

    (void)state;
    assert_int_equal(limits.memory_mib, 512);
    assert_int_equal(limits.cpu_count, 2);
}

static void a_level_of_x86_needs_all_those_below_it(void **state)
{
    AUTO(classad) *ad = classad_new();

    (void)state;
    platform_describe_processor(
        "cpu family\t: 6\nmodel\t\t: 85\nmodel name\t: A: B\ncache size\t: 1024 KB\n"
        "flags\t\t: lm cmov cx8 fpu fxsr mmx sse sse2 cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3 avx "
        "avx512f avx512bw avx512cd avx512dq avx512vl\npower management:\n",
        ad);
    assert_string_equal(classad_string(ad, "Microarch", ""), "x86_64-v2");
    assert_string_equal(classad_string(ad, "CpuModel", ""), "A: B");
    assert_int_equal(classad_integer(ad, "CpuModelNumber", 0), 85);
    assert_int_equal(classad_integer(ad, "CpuCacheSize", 0), 1024);
    assert_true(classad_boolean(ad, "has_avx", false));
    assert_null(classad_lookup(ad, "has_avx2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_limit_of_any_v2_ancestor_holds),
        cmocka_unit_test(a_v1_container_sees_its_limits_at_the_top),
        cmocka_unit_test(a_level_of_x86_needs_all_those_below_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
