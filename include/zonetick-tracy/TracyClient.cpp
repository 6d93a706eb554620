/* For builds that compile Tracy's client from this file. All that it stands for is in libzonetick-tracy. */
#include "tracy/TracyC.h"
