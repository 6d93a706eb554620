//! Tracy's C interface as a Rust binding declares it. With `--cfg on_demand` a zone's context is that of Tracy 0.14's
//! on-demand mode.
#[derive(Clone, Copy)]
#[repr(C)]
struct Zone {
    id: u32,
    active: i32,
    #[cfg(on_demand)]
    connection: u64,
}

#[repr(C)]
struct Place([*const u8; 3], u32, u32);

extern "C" {
    fn ___tracy_emit_zone_begin(place: &Place, active: i32) -> Zone;
    fn ___tracy_emit_zone_name(zone: Zone, text: *const u8, size: usize);
    fn ___tracy_emit_zone_text(zone: Zone, text: *const u8, size: usize);
    fn ___tracy_emit_zone_text_fmt(zone: Zone, format: *const u8, ...);
    fn ___tracy_emit_zone_value(zone: Zone, value: u64);
    fn ___tracy_emit_zone_color(zone: Zone, color: u32);
    fn ___tracy_emit_zone_end(zone: Zone);
}

fn main() {
    let place = Place(["plain\0", "main\0", "main.rs\0"].map(str::as_ptr), 1, 0);
    unsafe {
        let outer = ___tracy_emit_zone_begin(&place, 1);
        let inner = ___tracy_emit_zone_begin(&place, 1);
        ___tracy_emit_zone_name(inner, "renamed!".as_ptr(), 7);
        ___tracy_emit_zone_text(inner, "text!".as_ptr(), 4);
        ___tracy_emit_zone_value(inner, 42);
        ___tracy_emit_zone_color(inner, 0x123456);
        ___tracy_emit_zone_end(inner);
        ___tracy_emit_zone_text_fmt(outer, "%d left\0".as_ptr(), 3);
        ___tracy_emit_zone_end(outer);
    }
}
