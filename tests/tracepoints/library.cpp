/* Fires tracepoints that take types of C++, in Qt's spellings. */
#include <zonetick/qt_trace.h>

#define ZTK_TRACE_DEFINE
#include "library_tracepoints.h"

#include <string_view>

extern "C" void close_at(int hour);

class library::Reader
{
};

namespace
{
void fire()
{
#if Q_HAS_TRACEPOINTS
    const std::string titles[] = {"Emma", ""};
    const library::Book books[] = {{"Emma"}, {"Kim"}};
    const library::Shelf shelves[] = {library::Shelf::Science, library::Shelf::Fiction};
#endif
    Q_TRACE_EXIT(closed, 17)
    Q_TRACE(lent, titles[0], std::string_view("Ada and more").substr(0, 3), library::Shelf::Science,
            std::string_view());
    if (Q_TRACE_ENABLED(described))
        Q_UNCONDITIONAL_TRACE(described, books[0], library::Serial{UINT64_MAX}, std::map<int, int>(),
                              library::Reader());
    Q_TRACE(listed, titles, books, shelves, 2);
}
} // namespace

int main()
{
    fire();
    close_at(18);
}
