/* The part of trace_values.h for C++: classes, and types that the provider does not declare. */
#ifndef ZTK_DETAIL_TRACE_VALUES_HPP
#define ZTK_DETAIL_TRACE_VALUES_HPP

/* NOLINTBEGIN */
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

ZTK_I_HELPERS_BEGIN

namespace ztk
{
namespace detail
{
/* The helpers that these call are static. */
namespace
{

/* Of overloads that all fit, the one with the highest rank is chosen. */
template <int Rank>
struct rank : rank<Rank - 1> {
};
template <>
struct rank<0> {
};

template <class To, class From>
To converted(const From &from)
{
    return static_cast<To>(from);
}

template <class Pointer>
uint64_t location(Pointer pointer)
{
    return reinterpret_cast<uintptr_t>(pointer);
}

template <class Length>
uint64_t count_of(const Length &length)
{
    return static_cast<int64_t>(length) > 0 ? static_cast<uint64_t>(length) : 0;
}

template <class Text>
ztk_value counted(const Text &text)
{
    return ztk_i_array(text.size() > 0 ? text.data() : "", static_cast<uint64_t>(text.size()), 0);
}

/* ---- What a conversion may return: a C string, a QString, or anything with data() and size() ---- */

template <class Text>
auto as_text(const Text &text, rank<2>) -> decltype(static_cast<const char *>(text.toUtf8().constData()), std::string())
{
    return text.toUtf8().toStdString();
}

template <class Text>
auto as_text(const Text &text, rank<1>) -> decltype(text.data(), std::string())
{
    return std::string(text.data(), text.data() + text.size());
}

ZTK_I_HELPER std::string as_text(const char *text, rank<0>)
{
    return text ? text : "(null)";
}

template <class Text>
std::string as_text(const Text &text)
{
    return as_text(text, rank<2>());
}

/* ---- Values that own what they point to ---- */

template <class Element>
struct held_array {
    std::vector<Element> elements;
    bool is_null;
    ztk_value value() const
    {
        return ztk_i_array(is_null ? nullptr : elements.data(), elements.size(), sizeof(Element));
    }
};

template <>
struct held_array<std::string> {
    std::vector<std::string> elements;
    bool is_null;
    mutable std::vector<const char *> pointers;
    ztk_value value() const
    {
        for (const std::string &element : elements)
            pointers.push_back(element.c_str());
        return ztk_i_array(is_null ? nullptr : pointers.data(), elements.size(), sizeof(const char *));
    }
};

template <class Item, class Convert>
auto hold_each(const Item *items, uint64_t count, Convert convert) -> held_array<decltype(convert(*items))>
{
    held_array<decltype(convert(*items))> held = held_array<decltype(convert(*items))>();
    held.is_null = !items;
    /* Of a null array only the count is told, and only that it is not 0. */
    held.elements.resize(!items && count > 0 ? 1 : 0);
    for (uint64_t i = 0; items && i < count; i++)
        held.elements.push_back(convert(items[i]));
    return held;
}

struct held_value {
    ztk_field_type type;
    uint64_t bits;
    std::string text;
    ztk_value value() const { return type == ZTK_FIELD_TEXT ? counted(text) : ztk_i_unsigned(bits); }
};

/* ---- Undeclared types ---- */

template <ztk_field_type Type>
using as_field = std::integral_constant<ztk_field_type, Type>;

template <class Type, bool = std::is_enum<Type>::value>
struct is_unsigned : std::is_unsigned<Type> {
};
template <class Type>
struct is_unsigned<Type, true> : std::is_unsigned<typename std::underlying_type<Type>::type> {
};

template <class Type, class = void>
struct integer_or_text : as_field<ZTK_FIELD_TEXT> {
};
template <class Type>
struct integer_or_text<Type, decltype(void(static_cast<int64_t>(std::declval<const Type &>())))>
    : as_field<is_unsigned<Type>::value ? ZTK_FIELD_U64 : ZTK_FIELD_I64> {
};

template <class Type>
using field_for = as_field<std::is_floating_point<Type>::value ? ZTK_FIELD_DOUBLE
                           : std::is_pointer<Type>::value      ? ZTK_FIELD_ADDRESS
                                                               : integer_or_text<Type>::value>;

template <class Type>
auto text_for(const Type &given, const std::string &, rank<1>) -> decltype(ztk_trace_text(given), std::string())
{
    return as_text(ztk_trace_text(given));
}

template <class Type>
std::string text_for(const Type &, const std::string &otherwise, rank<0>)
{
    return otherwise;
}

template <class Type>
std::string recorded(const Type &given, const std::string &otherwise, as_field<ZTK_FIELD_TEXT>)
{
    return text_for(given, otherwise, rank<1>());
}

template <class Type>
uint64_t recorded(const Type &given, const std::string &, as_field<ZTK_FIELD_DOUBLE>)
{
    return ztk_i_double_bits(static_cast<double>(given));
}

template <class Type>
uint64_t recorded(const Type &given, const std::string &, as_field<ZTK_FIELD_ADDRESS>)
{
    return location(given);
}

template <class Type, class Integer>
uint64_t recorded(const Type &given, const std::string &, Integer)
{
    return static_cast<uint64_t>(static_cast<int64_t>(given));
}

ZTK_I_HELPER held_value held_as(ztk_field_type type, uint64_t bits)
{
    return held_value{type, bits, std::string()};
}

ZTK_I_HELPER held_value held_as(ztk_field_type type, std::string text)
{
    return held_value{type, 0, std::move(text)};
}

/* `otherwise` gives the text for a type that is no number and has no ztk_trace_text. */
template <class Type, class Otherwise>
held_value hold(const Type &given, Otherwise otherwise)
{
    using field = field_for<Type>;
    return held_as(field::value,
                   recorded(given, field::value == ZTK_FIELD_TEXT ? otherwise() : std::string(), field()));
}

} // namespace
} // namespace detail
} // namespace ztk

ZTK_I_HELPERS_END

#define ZTK_I_NARROWED(type, bits) ::ztk::detail::converted<type>(bits)
#define ZTK_I_LOCATION(pointer) ::ztk::detail::location(pointer)
#define ZTK_I_LENGTH(length) ::ztk::detail::count_of(length)
#define ZTK_I_HELD(held) held.value()
#define ZTK_I_TYPE_OF(type) ::ztk::detail::field_for<type>::value
#define ZTK_I_HOLD(held, type, pointer, text) \
    const auto held = ::ztk::detail::hold(*pointer, [&]() { return ::ztk::detail::as_text(text); })
#define ZTK_I_HOLD_ARRAY(held, type, pointer, count, text) \
    const auto held = ::ztk::detail::hold_each(pointer, count, [](const type &ztk_item) { \
        return ::ztk::detail::recorded(ztk_item, text, ::ztk::detail::field_for<type>()); \
    })

/* NOLINTEND */

#endif
