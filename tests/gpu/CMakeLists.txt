add_test_program(gpu_links links.c LINK zonetick_tools)
add_test_program(own_device own_device.c ../programs/subject.c LINK zonetick::static)
add_suite(gpu)
