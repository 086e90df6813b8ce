#include "io/decimal.h"

#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

bool decimal_to_double(const char *begin, const char *end, double *value) {
    // fast_float takes no leading plus.
    if (end - begin > 1 && begin[0] == '+' && begin[1] != '-')
        begin++;
    auto result = fast_float::from_chars(begin, end, *value);
    return result.ec != std::errc::invalid_argument && result.ptr == end;
}

char *decimal_from_integer(char *text, int64_t value) {
    return std::to_chars(text, text + DECIMAL_MAX_BYTES, value).ptr;
}

char *decimal_from_double(char *text, double value) {
    if (std::fabs(value) < 0x1p53 && value == static_cast<double>(static_cast<int64_t>(value)))
        return decimal_from_integer(text, static_cast<int64_t>(value));
    return std::to_chars(text, text + DECIMAL_MAX_BYTES, value).ptr;
}
