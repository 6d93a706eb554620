#include "convert/formats.h"

const export_format export_formats[] = {
    {"chrome", export_chrome},
};

const size_t export_format_count = COUNT_OF(export_formats);
