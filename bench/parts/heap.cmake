add_bench(heap_plain heap.c)
target_compile_options(heap_plain PRIVATE -g -fomit-frame-pointer)
