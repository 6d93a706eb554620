/* Call stacks, samples and switches, as events hold them. docs/contributing/format.md specifies them. */
#ifndef ZTK_FORMAT_STACKS_H
#define ZTK_FORMAT_STACKS_H

#include "format/bytes.h"
#include "format/event.h"

enum { STACK_LIMIT = 128, CODE_OFFSET_BITS = 40, STORED_ADDRESS_MAX_BYTES = 4 + 6 };

/* A module's site, and an offset in that module. A caller's lies within its call, one byte before the return address.
 */
typedef uint64_t code_address;

static inline code_address address_of(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << CODE_OFFSET_BITS | (offset & ((UINT64_C(1) << CODE_OFFSET_BITS) - 1));
}

static inline uint32_t address_module(code_address address)
{
    return (uint32_t)(address >> CODE_OFFSET_BITS);
}

static inline uint64_t address_offset(code_address address)
{
    return address_of(0, address);
}

/* The last address of a stack that does not reach its thread's first function. It is in no module. */
enum { STACK_CUT = 1 };

static inline char *put_address(char *at, code_address address)
{
    return put_varint(put_varint(at, address_module(address)), address_offset(address));
}

/* A stack is stored innermost first. */
static inline bool next_address(scanner *stack, code_address *address)
{
    if (!scanner_more(stack))
        return false;
    uint32_t module = (uint32_t)(scan_varint(stack) % SITE_LIMIT);
    *address = address_of(module, scan_varint(stack));
    return !stack->failed;
}

/* A module's site has its identity as its function: its build id in hexadecimal, or this and the checksum of its first
 * segment of code. Without one, it is never given names. */
#define IDENTITY_OF_CODE "code-"
enum { BUILD_ID_LIMIT_BYTES = 32, IDENTITY_BYTES = 2 * BUILD_ID_LIMIT_BYTES + 1 };

/* In the place of its line: offsets count in its file, and not in its addresses as linked. */
enum { MODULE_FILE_OFFSETS = 1 };

/* Likewise: it has no binary, and only the recorder can name its addresses. */
enum { MODULE_MADE_AT_RUN_TIME = 2 };
#define ANONYMOUS_NAME "[anonymous]"

/* A program takes up to STACK_LIMIT addresses, and the recorder up to this many. */
enum { STORED_STACK_LIMIT = 1024 };

/* These three are signal-safe. */
void ztk_identity_of_build(const void *build_id, size_t size, char identity[IDENTITY_BYTES]);
void ztk_identity_of_code(const void *code, size_t size, char identity[IDENTITY_BYTES]);
const char *ztk_module_name(const char *path);

#define STACKED_KINDS (KIND_BIT(EVENT_STACK) | KIND_BIT(EVENT_SAMPLE) | KIND_BIT(EVENT_CRASH))

static inline bool kind_has_stack(event_kind kind)
{
    return kind >= EVENT_STACK && kind <= EVENT_CRASH;
}

/* The payload of such an event. A sample's numbers are its period in nanoseconds and its core; a crash's are the signal
 * and the address at fault; a plain stack has none. */
typedef struct {
    uint64_t first, second;
    text stack;
} stacked_payload;

static inline stacked_payload split_stacked(event_kind kind, text payload)
{
    scanner in = scanner_of(payload);
    stacked_payload parts = {0, 0, {"", 0}};
    if (kind != EVENT_STACK) {
        parts.first = scan_varint(&in);
        parts.second = scan_varint(&in);
    }
    if (scanner_more(&in))
        parts.stack = (text){in.at, scanner_left(&in)};
    return parts;
}

/* What a thread does from a switch on. The event's number is this, and from bit 8 the core. */
typedef enum { THREAD_UNKNOWN, THREAD_RUNNING, THREAD_PREEMPTED, THREAD_BLOCKED, THREAD_ENDED } thread_state;
enum { SWITCH_CORE_SHIFT = 8 };

static inline thread_state switch_state(uint64_t number)
{
    return (number & 0xFF) <= THREAD_ENDED ? (thread_state)(number & 0xFF) : THREAD_UNKNOWN;
}

#endif
