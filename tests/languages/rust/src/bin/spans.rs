//! Two futures with spans, which take turns, and are polled on a new thread each time.
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread;
use tracing::{field, info_span, Instrument, Span};
use tracing_subscriber::layer::SubscriberExt;

struct Pause(bool);

impl Future for Pause {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }
}

struct Nobody;

impl Wake for Nobody {
    fn wake(self: Arc<Self>) {}
}

async fn serve() {
    Pause(false).instrument(info_span!("read")).await;
    Pause(false).await;
    Span::current().record("sent", 7);
    tracing::warn!(code = 404, "not found");
    zonetick::zone!("reply");
}

fn main() {
    let subscriber = tracing_subscriber::registry().with(zonetick::Layer);
    tracing::subscriber::set_global_default(subscriber).unwrap();
    let mut tasks = [100, 200].map(|bytes| {
        let span = info_span!("request", bytes, path = "/a", sent = field::Empty);
        Box::pin(serve().instrument(span))
    });
    for poll in 1..=3 {
        for task in &mut tasks {
            thread::scope(|scope| {
                scope.spawn(|| {
                    let waker = Arc::new(Nobody).into();
                    let state = task.as_mut().poll(&mut Context::from_waker(&waker));
                    assert_eq!(state.is_ready(), poll == 3);
                });
            });
        }
    }
}
