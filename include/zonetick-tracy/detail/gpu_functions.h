/* Tracy's C functions for GPU zones. The caller numbers its contexts and queries, and hands over the timestamps. */
#ifndef ZTK_TRACY_GPU_FUNCTIONS_H
#define ZTK_TRACY_GPU_FUNCTIONS_H

#include "functions.h"

/* NOLINTBEGIN */
#ifdef __cplusplus
extern "C" {
#endif

struct ___tracy_gpu_new_context_data {
    int64_t gpuTime;
    float period;
    uint8_t context, flags, type;
};

struct ___tracy_gpu_context_name_data {
    uint8_t context;
    const char *name;
    uint16_t len;
};

struct ___tracy_gpu_calibration_data {
    int64_t gpuTime, cpuDelta;
    uint8_t context;
};

struct ___tracy_gpu_time_sync_data {
    int64_t gpuTime;
    uint8_t context;
};

struct ___tracy_gpu_zone_begin_data {
    uint64_t srcloc;
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_zone_begin_callstack_data {
    uint64_t srcloc;
    int32_t depth;
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_zone_end_data {
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_time_data {
    int64_t gpuTime;
    uint16_t queryId;
    uint8_t context;
};

ZTK_I_TRACY_API void ___tracy_emit_gpu_new_context(struct ___tracy_gpu_new_context_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_new_context_serial(struct ___tracy_gpu_new_context_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_context_name(struct ___tracy_gpu_context_name_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_context_name_serial(struct ___tracy_gpu_context_name_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_calibration(struct ___tracy_gpu_calibration_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_calibration_serial(struct ___tracy_gpu_calibration_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_time_sync(struct ___tracy_gpu_time_sync_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_time_sync_serial(struct ___tracy_gpu_time_sync_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_begin(struct ___tracy_gpu_zone_begin_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_begin_serial(struct ___tracy_gpu_zone_begin_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_begin_callstack(struct ___tracy_gpu_zone_begin_callstack_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_begin_callstack_serial(struct ___tracy_gpu_zone_begin_callstack_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_begin_alloc(struct ___tracy_gpu_zone_begin_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_begin_alloc_serial(struct ___tracy_gpu_zone_begin_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_begin_alloc_callstack(struct ___tracy_gpu_zone_begin_callstack_data data);
ZTK_I_TRACY_API void
___tracy_emit_gpu_zone_begin_alloc_callstack_serial(struct ___tracy_gpu_zone_begin_callstack_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_end(struct ___tracy_gpu_zone_end_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_zone_end_serial(struct ___tracy_gpu_zone_end_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_time(struct ___tracy_gpu_time_data data);
ZTK_I_TRACY_API void ___tracy_emit_gpu_time_serial(struct ___tracy_gpu_time_data data);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
