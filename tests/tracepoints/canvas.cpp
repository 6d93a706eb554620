/* Fires tracepoints that take Qt's types. */
#include <zonetick/qt_trace.h>

#define ZTK_TRACE_DEFINE
#include "canvas_tracepoints.h"
#include "gallery_tracepoints.h"

int main()
{
    const QString names[] = {QStringLiteral("a"), QStringLiteral("b")};
    const QSize sizes[] = {{1, 2}, {3, 4}};
    const QByteArray digest("\x00\xFF", 2);
    Q_TRACE(Canvas_open, QUrl(QStringLiteral("file:///a b.png")), QStringLiteral(u"Zo\u00EB"), digest);
    Q_TRACE(Canvas_resize_entry, QSize(640, 480), QSizeF(0.5, 1.5));
    Q_TRACE_EXIT(Canvas_resize_exit, true);
    Q_TRACE(Canvas_repaint, QRect(1, 2, 3, 4), QRect(-5, 6, 7, 8), QRectF(0.25, 0.5, 0.75, 1));
    Q_TRACE(Canvas_notify, nullptr, nullptr, "why");
    Q_TRACE(Canvas_scale, Qt::KeepAspectRatio, QStringList());
    Q_TRACE(Gallery_hang, Qt::AlignRight | Qt::AlignTop, QPoint(3, 4), -9, 2.5, QString());
    Q_TRACE(Gallery_list, names, sizes, &digest);
}
