//! Safe forms of the client's C functions, for the macros and the layer. Programs do not use these.
//!
//! Every call is sound for one reason: a site lasts for good, and the client copies text before it returns.
use std::borrow::Cow;
use std::ffi::c_void;
use std::fmt::Arguments;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

extern "C" {
    static ztk_active: AtomicU32;
    fn ztk_is_recording() -> i32;
    fn ztk_site_make(
        name: *const u8,
        name_size: usize,
        function: *const u8,
        function_size: usize,
        file: *const u8,
        file_size: usize,
        line: u32,
        style: u32,
    ) -> Site;
    fn ztk_zone_begin(site: Site, holder: *mut c_void) -> u64;
    fn ztk_zone_begin_dynamic(site: Site, holder: *mut c_void, name: *const u8, size: usize)
        -> u64;
    fn ztk_zone_end(zone: u64);
    fn ztk_zone_text(site: Site, text: *const u8, size: usize);
    fn ztk_zone_value_signed(site: Site, value: i64);
    fn ztk_zone_value_unsigned(site: Site, value: u64);
    fn ztk_zone_value_real(site: Site, value: f64);
    fn ztk_plot(site: Site, value: f64);
    fn ztk_message(site: Site, text: *const u8, size: usize);
    fn ztk_frame(site: Site);
    fn ztk_span_begin(site: Site, id: u64);
    fn ztk_span_end(site: Site, id: u64);
}

/// False only if no recording runs. It costs one load.
#[inline(always)]
pub fn is_active() -> bool {
    unsafe { ztk_active.load(Ordering::Relaxed) != 0 }
}

pub fn is_recording() -> bool {
    unsafe { ztk_is_recording() != 0 }
}

/// The path of the function that declares `item`. In a closure or in async code it ends in `::{{closure}}`.
pub fn function_around<T>(_item: T) -> &'static str {
    std::any::type_name::<T>().trim_end_matches("::__zonetick")
}

/// Where a macro stands, and its site once it has been used.
pub struct Place {
    site: AtomicPtr<c_void>,
    name: &'static str,
    function: fn() -> &'static str,
    file: &'static str,
    line: u32,
}

impl Place {
    pub const fn new(
        name: &'static str,
        function: fn() -> &'static str,
        file: &'static str,
        line: u32,
    ) -> Self {
        Self {
            site: AtomicPtr::new(null_mut()),
            name,
            function,
            file,
            line,
        }
    }

    #[inline(always)]
    pub fn site(&self) -> Site {
        match self.site.load(Ordering::Acquire) {
            site if site.is_null() => self.make_site(),
            site => Site(site),
        }
    }

    #[cold]
    fn make_site(&self) -> Site {
        let function = (self.function)();
        let name = if self.name.is_empty() {
            function
        } else {
            self.name
        };
        let function = function.trim_end_matches("::{{closure}}");
        let site = Site::new(name, function, self.file, self.line, 0);
        self.site.store(site.0, Ordering::Release);
        site
    }
}

fn formatted(text: Arguments) -> Cow<'static, str> {
    text.as_str()
        .map_or_else(|| text.to_string().into(), Cow::from)
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Site(*mut c_void);

impl Site {
    pub fn new(name: &str, function: &str, file: &str, line: u32, severity: u32) -> Self {
        unsafe {
            ztk_site_make(
                name.as_ptr(),
                name.len(),
                function.as_ptr(),
                function.len(),
                file.as_ptr(),
                file.len(),
                line,
                severity << 25,
            )
        }
    }

    #[inline(always)]
    pub fn begin(self) -> Zone {
        Zone(unsafe { ztk_zone_begin(self, null_mut()) }, PhantomData)
    }

    pub fn begin_named(self, name: Arguments) -> Zone {
        let name = formatted(name);
        let zone = unsafe { ztk_zone_begin_dynamic(self, null_mut(), name.as_ptr(), name.len()) };
        Zone(zone, PhantomData)
    }

    pub fn text(self, text: Arguments) {
        let text = formatted(text);
        unsafe { ztk_zone_text(self, text.as_ptr(), text.len()) }
    }

    pub fn message(self, text: Arguments) {
        let text = formatted(text);
        unsafe { ztk_message(self, text.as_ptr(), text.len()) }
    }

    pub fn value(self, number: impl Into<Number>) {
        match number.into() {
            Number::Signed(number) => unsafe { ztk_zone_value_signed(self, number) },
            Number::Unsigned(number) => unsafe { ztk_zone_value_unsigned(self, number) },
            Number::Real(number) => unsafe { ztk_zone_value_real(self, number) },
        }
    }

    pub fn plot(self, number: impl Into<Number>) {
        let real = match number.into() {
            Number::Signed(number) => number as f64,
            Number::Unsigned(number) => number as f64,
            Number::Real(number) => number,
        };
        unsafe { ztk_plot(self, real) }
    }

    pub fn frame(self) {
        unsafe { ztk_frame(self) }
    }

    pub fn span_begin(self, id: u64) {
        unsafe { ztk_span_begin(self, id) }
    }

    pub fn span_end(self, id: u64) {
        unsafe { ztk_span_end(self, id) }
    }
}

/// Ends its zone when it is dropped. It cannot be sent to another thread.
#[derive(Default)]
pub struct Zone(u64, PhantomData<*const ()>);

impl Drop for Zone {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0 != 0 {
            unsafe { ztk_zone_end(self.0) }
        }
    }
}

pub enum Number {
    Signed(i64),
    Unsigned(u64),
    Real(f64),
}

macro_rules! numbers {
    ($kind:ident: $($from:ty),+) => {$(
        impl From<$from> for Number {
            #[inline]
            fn from(number: $from) -> Self {
                Self::$kind(number as _)
            }
        }
    )+};
}
numbers!(Signed: i8, i16, i32, i64, isize);
numbers!(Unsigned: u8, u16, u32, u64, usize);
numbers!(Real: f32, f64);
