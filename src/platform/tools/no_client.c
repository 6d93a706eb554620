/* The files that the tools share with the client refer to its copy, by which they find their module. */
struct client_copy {
    char unused;
} ztk_this_copy;
