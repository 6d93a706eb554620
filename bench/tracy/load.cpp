#include "../load.c" /* NOLINT(bugprone-suspicious-include): the same source, as C++ */
