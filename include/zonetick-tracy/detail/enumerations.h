/* The enumerations of Tracy's C API. */
#ifndef ZTK_TRACY_ENUMERATIONS_H
#define ZTK_TRACY_ENUMERATIONS_H

/* NOLINTBEGIN */
enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

enum TracyMessageSeverity {
    TracyMessageSeverityTrace,
    TracyMessageSeverityDebug,
    TracyMessageSeverityInfo,
    TracyMessageSeverityWarning,
    TracyMessageSeverityError,
    TracyMessageSeverityFatal
};
/* NOLINTEND */

#endif
