package literal

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// PlainNumber reads a number as programs write it. It gives NaN for the words that mean
// "no reading", and for infinities.
func PlainNumber(text []byte) (value float64, ok bool) {
	if len(text) == 0 {
		return math.NaN(), true
	}
	if value, err := strconv.ParseFloat(string(text), 64); err == nil {
		return FiniteOrNaN(value), true
	}
	return math.NaN(), MeansMissing(text)
}

// FiniteOrNaN turns an infinity into NaN, which stands for no reading.
func FiniteOrNaN(value float64) float64 {
	if math.IsInf(value, 0) {
		return math.NaN()
	}
	return value
}

// MeansMissing recognises the words and signs that stand for no reading.
func MeansMissing(text []byte) bool {
	if len(text) > len("unavailable") {
		return false
	}
	switch strings.ToLower(string(text)) {
	case "", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "-nan", "null", `\n`, "none", "nil", "missing",
		"unknown", "unavailable", "inf", "+inf", "-inf", "infinity", "-infinity",
		"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!":
		return true
	}
	return false
}

// Boolean reads true or false, in any letter case, as 1 or 0.
func Boolean(text []byte) (value float64, ok bool) {
	if bytes.EqualFold(text, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(text, []byte("false"))
}

// WrittenNumber reads a number as people and spreadsheets write it, with the given decimal
// mark: grouped thousands, a currency or percent sign, and a minus in any of its forms.
func WrittenNumber(text []byte, mark byte) (value float64, ok bool) {
	text, sign := cutSign(text)
	if len(text) == 0 || (!isDigit(text[0]) && text[0] != mark) {
		return 0, false
	}
	var buffer [48]byte
	plain, rest, ok := appendUngrouped(buffer[:0], text, mark)
	if !ok {
		return 0, false
	}
	if grouped := len(plain)+len(rest) < len(text); grouped && bytes.ContainsAny(rest, "eE") {
		return 0, false // 1.360E+03 has a decimal point.
	}
	if len(rest) > 0 && rest[0] == mark {
		plain, rest = append(plain, '.'), rest[1:]
	}
	if !LooksNumeric(rest) && len(rest) > 0 || bytes.ContainsAny(rest, ".,") {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(append(plain, rest...)), 64)
	return sign * value, err == nil
}

// IsNumber reports whether text is a number under either decimal mark.
func IsNumber(text []byte) bool {
	_, withPoint := WrittenNumber(text, '.')
	if withPoint {
		return true
	}
	_, withComma := WrittenNumber(text, ',')
	return withComma
}

func cutSign(text []byte) (unsigned []byte, sign float64) {
	if len(text) > 0 && isDigit(text[0]) && isDigit(text[len(text)-1]) {
		return text, 1
	}
	const decoration = "+$€£¥% \u00a0\u202f"
	text = bytes.Trim(text, decoration)
	for _, minus := range [...][2]string{{"-", ""}, {"−", ""}, {"(", ")"}, {"", "-"}} {
		if len(text) > 1 && bytes.HasPrefix(text, []byte(minus[0])) && bytes.HasSuffix(text, []byte(minus[1])) {
			return bytes.Trim(text[len(minus[0]):len(text)-len(minus[1])], decoration), -1
		}
	}
	return text, 1
}

// appendUngrouped appends the digits of a number's whole part. Separators must stand between groups of three.
func appendUngrouped(dst, text []byte, mark byte) (digits, rest []byte, ok bool) {
	for group := 0; ; group++ {
		length := 0
		for length < len(text) && isDigit(text[length]) {
			length++
		}
		if group > 0 && length != 3 {
			return nil, nil, false
		}
		dst, text = append(dst, text[:length]...), text[length:]
		separator := groupSeparator(text, mark)
		if separator == 0 {
			return dst, text, true
		}
		if length == 0 || length > 3 || dst[0] == '0' {
			return nil, nil, false
		}
		text = text[separator:]
	}
}

// groupSeparator gives the length of the thousands separator that text starts with, or 0.
func groupSeparator(text []byte, mark byte) int {
	if len(text) == 0 || text[0] == mark {
		return 0
	}
	for _, separator := range [...]string{",", ".", " ", "'", "’", "\u00a0", "\u202f"} {
		if bytes.HasPrefix(text, []byte(separator)) {
			return len(separator)
		}
	}
	return 0
}

// DecimalMark says what a cell proves about its file's decimal mark, or 0. The cell is ambiguous
// if it is a different number under each mark, as 1,234 is.
func DecimalMark(text []byte) (mark byte, ambiguous bool) {
	withPoint, pointFits := WrittenNumber(text, '.')
	withComma, commaFits := WrittenNumber(text, ',')
	switch {
	case pointFits && commaFits:
		return 0, withPoint != withComma
	case pointFits:
		return '.', false
	case commaFits:
		return ',', false
	}
	return 0, false
}
