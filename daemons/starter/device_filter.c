#include "daemons/starter/device_filter.h"

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/base/array.h"

/* The program's registers. */
enum {
    VERDICT = BPF_REG_0,
    ACCESS = BPF_REG_1, /* a struct bpf_cgroup_dev_ctx */
    TYPE = BPF_REG_2,
    MAJOR = BPF_REG_3,
    MINOR = BPF_REG_4,
};

struct program {
    ARRAY_FIELDS(struct bpf_insn);
};

static void load(struct program *program, uint8_t into, int16_t offset)
{
    ARRAY_PUSH(program, (struct bpf_insn){ BPF_LDX | BPF_W | BPF_MEM, into, ACCESS, offset, 0 });
}

static void skip_unless(struct program *program, uint8_t which, unsigned value, int16_t count)
{
    ARRAY_PUSH(program, (struct bpf_insn){ BPF_JMP | BPF_JNE, which, 0, count, (int32_t)value });
}

/* Two instructions. */
static void answer(struct program *program, bool is_allowed)
{
    ARRAY_PUSH(program, (struct bpf_insn){ BPF_ALU64 | BPF_MOV, VERDICT, 0, 0, is_allowed });
    ARRAY_PUSH(program, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });
}

static void write_program(struct program *program, const dev_t *denied, size_t count)
{
    load(program, TYPE, offsetof(struct bpf_cgroup_dev_ctx, access_type));
    ARRAY_PUSH(program, (struct bpf_insn){ BPF_ALU | BPF_AND, TYPE, 0, 0, UINT16_MAX });
    load(program, MAJOR, offsetof(struct bpf_cgroup_dev_ctx, major));
    load(program, MINOR, offsetof(struct bpf_cgroup_dev_ctx, minor));
    for (size_t i = 0; i < count; i++) {
        skip_unless(program, TYPE, BPF_DEVCG_DEV_CHAR, 4);
        skip_unless(program, MAJOR, major(denied[i]), 3);
        skip_unless(program, MINOR, minor(denied[i]), 2);
        answer(program, false);
    }
    answer(program, true);
}

static int load_program(const dev_t *denied, size_t count)
{
    struct program program = { 0 };
    union bpf_attr request;

    write_program(&program, denied, count);

    AUTO_FREE struct bpf_insn *instructions = program.items;

    memset(&request, 0, sizeof(request));
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insns = (uintptr_t)instructions;
    request.insn_cnt = (uint32_t)program.count;
    request.license = (uintptr_t) "";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
}

int device_filter_attach(int cgroup_fd, const dev_t *denied, size_t count, struct error *error)
{
    AUTO_CLOSE int program_fd = load_program(denied, count);
    union bpf_attr request;

    memset(&request, 0, sizeof(request));
    request.target_fd = (uint32_t)cgroup_fd;
    request.attach_bpf_fd = (uint32_t)program_fd;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI;
    if (program_fd < 0 || syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof(request)) < 0) {
        return error_set_errno(error, "cannot deny the job other slots' devices, as "
                                      "STARTER_HIDE_GPU_DEVICES asks");
    }
    return 0;
}
