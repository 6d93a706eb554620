//! Zones, plots and messages for the zonetick profiler.
//!
//! Without the feature `enable`, the macros check their arguments and leave no code. With it, the program is idle until
//! a recording is asked for. Arguments are evaluated only while one runs, and a name or a key must be a constant.
//!
//! ```
//! fn load(path: &str) {
//!     zonetick::zone!("load");
//!     zonetick::text!("{path}");
//! }
//! ```
#![warn(missing_docs)]

#[cfg(feature = "enable")]
#[doc(hidden)]
pub mod client;
#[cfg(all(feature = "tracing", feature = "enable"))]
mod layer;

/// A layer for `tracing`. Each entry of a span is a zone, its whole life is a span, and each event is a message.
#[cfg(feature = "tracing")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Layer;

#[cfg(all(feature = "tracing", not(feature = "enable")))]
impl<S: tracing_core::Subscriber> tracing_subscriber::Layer<S> for Layer {}

/// Whether events are being recorded at this moment.
#[inline]
pub fn is_recording() -> bool {
    #[cfg(feature = "enable")]
    return client::is_recording();
    #[cfg(not(feature = "enable"))]
    false
}

/// Calls a method of this place's site, if a recording runs.
#[cfg(feature = "enable")]
#[doc(hidden)]
#[macro_export]
macro_rules! __at_site {
    ($name:expr, $method:ident($($argument:expr)?)) => {
        if $crate::client::is_active() {
            fn __zonetick() -> &'static str {
                $crate::client::function_around(__zonetick)
            }
            static __ZONETICK: $crate::client::Place =
                $crate::client::Place::new($name, __zonetick, ::core::file!(), ::core::line!());
            __ZONETICK.site().$method($($argument)?)
        } else {
            ::core::default::Default::default()
        }
    };
}

#[cfg(not(feature = "enable"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __at_site {
    ($name:expr, $method:ident($($argument:expr)?)) => {
        if false {
            const _: &str = $name;
            $(let _ = $argument;)?
        }
    };
}

/// A zone from here to the end of the block. Without a name it has the function's. It must not span an `.await`.
#[macro_export]
macro_rules! zone {
    () => {
        $crate::zone!("");
    };
    ($name:expr) => {
        let _zone = $crate::__at_site!($name, begin());
    };
}

/// A zone that is named at run time, with the arguments of `format!`.
#[macro_export]
macro_rules! zone_dynamic {
    ($($format:tt)+) => {
        let _zone = $crate::__at_site!("", begin_named(::core::format_args!($($format)+)));
    };
}

/// Attaches text to the innermost open zone, with the arguments of `format!`.
#[macro_export]
macro_rules! text {
    ($($format:tt)+) => {
        $crate::__at_site!("", text(::core::format_args!($($format)+)))
    };
}

/// Attaches a number to the innermost open zone. Integers stay exact.
#[macro_export]
macro_rules! value {
    ($key:expr, $number:expr) => {
        $crate::__at_site!($key, value($number))
    };
}

/// One point of a series.
#[macro_export]
macro_rules! plot {
    ($name:expr, $number:expr) => {
        $crate::__at_site!($name, plot($number))
    };
}

/// A line in the log, with the arguments of `format!`.
#[macro_export]
macro_rules! message {
    ($($format:tt)+) => {
        $crate::__at_site!("", message(::core::format_args!($($format)+)))
    };
}

/// Ends a frame and begins the next, of the main set or of a named one.
#[macro_export]
macro_rules! frame {
    () => {
        $crate::frame!("frame")
    };
    ($name:expr) => {
        $crate::__at_site!($name, frame())
    };
}
