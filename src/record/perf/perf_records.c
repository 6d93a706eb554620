#include "record/perf/perf_records.h"

#include <linux/perf_event.h>

static void scan_pair(scanner *in, uint32_t *first, uint32_t *second)
{
    uint64_t both = ztk_scan_u64(in);
    *first = (uint32_t)both;
    *second = (uint32_t)(both >> 32);
}

static void decode_sample(scanner *in, const event_settings *settings, kernel_record *out,
                          uint64_t addresses[STACK_LIMIT])
{
    scan_pair(in, &out->pid, &out->tid);
    ztk_scan_bytes(in, sizeof(uint64_t) * (1U + settings->with_ids));
    raw_stack *stack = &out->stack;
    stack->addresses = addresses;
    for (uint64_t left = ztk_scan_u64(in); left > 0 && !in->failed; left--) {
        uint64_t address = ztk_scan_u64(in);
        if (address < (uint64_t)PERF_CONTEXT_MAX && stack->count < STACK_LIMIT) {
            addresses[stack->count] = address - (stack->count > 0);
            stack->count++;
        }
    }
    stack->at_limit = stack->count >= settings->most_addresses;
    stack->has_registers = scanner_more(in) && ztk_scan_u64(in) == PERF_SAMPLE_REGS_ABI_64;
    if (!stack->has_registers)
        return;
    /* DWARF's numbers of the registers, in the kernel's order. */
    static const uint8_t numbers[REGISTER_COUNT] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        stack->top.registers[numbers[i]] = ztk_scan_u64(in);
    stack->top.copied_from = stack->top.registers[STACK_POINTER];
    /* The ring has left out the part that the kernel did not fill, and the count of the rest. */
    ztk_scan_u64(in);
    stack->top.copy = ztk_scan_bytes(in, scanner_left(in));
}

static void decode_mapping(scanner *in, uint16_t misc, file_mapping *out)
{
    out->start = ztk_scan_u64(in);
    out->end = out->start + ztk_scan_u64(in);
    out->file_offset = ztk_scan_u64(in);
    text file = ztk_scan_bytes(in, 24);
    if (!in->failed && misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        ztk_identity_of_build(file.data + 4, (size_t)min_u64((uint8_t)file.data[0], 20), out->identity);
    else if (!in->failed)
        out->inode = load_u64(file.data + 8);
    ztk_scan_u64(in);
    out->path = in->at;
}

bool decode_record(text record, const event_settings *settings, kernel_record *out, uint64_t addresses[STACK_LIMIT])
{
    struct perf_event_header header;
    memcpy(&header, record.data, sizeof header);
    scanner in = scanner_of((text){record.data + sizeof header, record.size - sizeof header});
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        out->kind = KERNEL_SAMPLE;
        decode_sample(&in, settings, out, addresses);
        break;
    case PERF_RECORD_SWITCH:
        out->kind = KERNEL_SWITCH;
        scan_pair(&in, &out->pid, &out->tid);
        out->state = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? THREAD_PREEMPTED : THREAD_BLOCKED;
        out->state = header.misc & PERF_RECORD_MISC_SWITCH_OUT ? out->state : THREAD_RUNNING;
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        out->kind = header.type == PERF_RECORD_FORK ? KERNEL_FORK : KERNEL_EXIT;
        scan_pair(&in, &out->pid, &out->parent_pid);
        scan_pair(&in, &out->tid, &out->parent_tid);
        break;
    case PERF_RECORD_COMM:
        out->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? KERNEL_EXEC : KERNEL_NAME;
        scan_pair(&in, &out->pid, &out->tid);
        out->name = in.at;
        break;
    case PERF_RECORD_MMAP2:
        out->kind = KERNEL_MAPPING;
        scan_pair(&in, &out->pid, &out->tid);
        decode_mapping(&in, header.misc, &out->mapping);
        break;
    case PERF_RECORD_LOST:
        out->kind = KERNEL_LOST;
        ztk_scan_u64(&in);
        out->count = ztk_scan_u64(&in);
        break;
    case PERF_RECORD_THROTTLE:
        out->kind = KERNEL_THROTTLE;
        break;
    default:
        return false;
    }
    return !in.failed;
}
