//! The layer for `tracing`. A future's span is entered for each poll, on whichever thread polls it. So each entry is a zone
//! of that thread, and the time from the span's creation to its close is a zonetick span.
use crate::client::{is_active, Number, Site, Zone};
use std::cell::RefCell;
use std::fmt::{Debug, Write};
use tracing_core::field::{Field, Visit};
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};

thread_local! {
    static ENTERED: RefCell<Vec<(Id, Zone)>> = RefCell::default();
}

fn site(name: &str, place: &Metadata, severity: u32) -> Site {
    let (file, line) = (place.file().unwrap_or(""), place.line().unwrap_or(0));
    Site::new(name, place.target(), file, line, severity)
}

/// Fields that have not been written yet. Each is attached to one zone only, so that totals of values are right.
#[derive(Default)]
struct Fields {
    text: String,
    /// None where numbers are to be text too.
    numbers: Option<Vec<(&'static str, Number)>>,
}

impl Fields {
    fn record_number(&mut self, field: &Field, number: impl Into<Number> + Debug) {
        match &mut self.numbers {
            Some(numbers) => numbers.push((field.name(), number.into())),
            None => self.record_debug(field, &number),
        }
    }
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let space = if self.text.is_empty() { "" } else { " " };
        let _ = match field.name() {
            "message" => write!(self.text, "{space}{value:?}"),
            name => write!(self.text, "{space}{name}={value:?}"),
        };
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.record_number(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.record_number(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.record_number(field, value);
    }
}

/// The fields of a span that was created during a recording. Formatting them runs the program's code, so it is done
/// with no lock held.
#[derive(Default)]
struct Pending(Vec<Fields>);

fn keep_fields<'a>(span: &SpanRef<'a, impl LookupSpan<'a>>, values: &Record) {
    let mut fields = Fields {
        text: String::new(),
        numbers: Some(Vec::new()),
    };
    values.record(&mut fields);
    if let Some(Pending(pending)) = span.extensions_mut().get_mut() {
        pending.push(fields);
    }
}

fn attach_fields<'a>(span: &SpanRef<'a, impl LookupSpan<'a>>) {
    if let Some(Pending(pending)) = span.extensions_mut().get_mut() {
        for fields in pending.drain(..) {
            site("fields", span.metadata(), 0).text(format_args!("{}", fields.text));
            for (key, number) in fields.numbers.into_iter().flatten() {
                site(key, span.metadata(), 0).value(number);
            }
        }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for crate::Layer {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        if let Some(span) = is_active().then(|| context.span(id)).flatten() {
            span.extensions_mut().replace(Pending::default());
            keep_fields(&span, &Record::new(attributes.values()));
            site(span.name(), span.metadata(), 0).span_begin(id.into_u64());
        }
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        if let Some(span) = is_active().then(|| context.span(id)).flatten() {
            keep_fields(&span, values);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<S>) {
        if let Some(span) = is_active().then(|| context.span(id)).flatten() {
            let zone = site(span.name(), span.metadata(), 0).begin();
            let _ = ENTERED.try_with(|entered| entered.borrow_mut().push((id.clone(), zone)));
        }
    }

    fn on_exit(&self, id: &Id, context: Context<S>) {
        let _ = ENTERED.try_with(|entered| {
            let mut entered = entered.borrow_mut();
            if let Some(at) = entered.iter().rposition(|(open, _)| open == id) {
                if let Some(span) = context.span(id).filter(|_| at + 1 == entered.len()) {
                    attach_fields(&span);
                }
                entered.remove(at);
            }
        });
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        if let Some(span) = is_active().then(|| context.span(&id)).flatten() {
            if span.extensions().get::<Pending>().is_some() {
                site(span.name(), span.metadata(), 0).span_end(id.into_u64());
            }
        }
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        if is_active() {
            // The ZTK_SEVERITY_ numbers.
            let severity = match *event.metadata().level() {
                Level::INFO => 0,
                Level::TRACE => 1,
                Level::DEBUG => 2,
                Level::WARN => 3,
                Level::ERROR => 4,
            };
            let mut fields = Fields::default();
            event.record(&mut fields);
            site("", event.metadata(), severity).message(format_args!("{}", fields.text));
        }
    }
}
