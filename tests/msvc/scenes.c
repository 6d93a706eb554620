/* What only Windows has: scenes SCENE [ARGUMENT]. It uses only the macros that MSVC's C has. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>
#include <zonetick.h>

typedef void task(void);

static char *argument;
static volatile int calls;

ZTK_COUNTER(turns);

static void zones(int count)
{
    for (int i = 0; i < count; i++) {
        ZTK_BEGIN(zone, "work");
        ZTK_COUNT(turns);
        ZTK_END(zone);
    }
}

static void after_main(void)
{
    ZTK_BEGIN(zone, "after main");
    ZTK_END(zone);
}

/* It ends while the client's thread has much to do. */
static void busy(void)
{
    atexit(after_main);
    zones(1000000);
}

static void one_zone(void)
{
    zones(1);
}

static void long_double(void)
{
    ZTK_MESSAGEF("%.1Lf L %%L %d", 1.5L, 2);
}

static task *library_function(const char *name)
{
    return (task *)GetProcAddress(LoadLibraryA(argument), name);
}

static DWORD WINAPI run_library(void *unused)
{
    library_function("library_work")();
    return unused != NULL;
}

/* It ends once there is a file named stop. */
static void library(void)
{
    WaitForSingleObject(CreateThread(NULL, 0, run_library, NULL, 0, NULL), INFINITE);
    while (GetFileAttributesA("stop") == INVALID_FILE_ATTRIBUTES)
        Sleep(10);
}

__declspec(noinline) static void inner(void)
{
    ZTK_MESSAGE_STACK(3, "inner", 5);
    calls++;
}

__declspec(noinline) static void outer(void)
{
    ((void (*)(task *))library_function("library_call"))(inner);
    calls++;
}

/* Runs the scene one_zone while it has t.ztk open, and shares that as the argument says. */
static void reader(void)
{
    char program[MAX_PATH];
    char line[] = "scenes one_zone";
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    CreateFileA("t.ztk", GENERIC_READ, strtoul(argument, NULL, 10), NULL, OPEN_EXISTING, 0, NULL);
    SetEnvironmentVariableA("ZONETICK_OUTPUT", "t.ztk");
    GetModuleFileNameA(NULL, program, sizeof program);
    if (!CreateProcessA(program, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child))
        exit(1);
    WaitForSingleObject(child.hProcess, INFINITE);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        task *play;
    } scenes[] = {{"busy", busy},       {"one_zone", one_zone}, {"long_double", long_double},
                  {"library", library}, {"stacks", outer},      {"reader", reader}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            argument = argv[2];
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
