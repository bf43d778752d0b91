package sink

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// appendExact appends the shortest text that reads back as x, with an exponent only at extremes.
func appendExact(b []byte, x float64) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(b, x, 'e', -1, 64)
	}
	return strconv.AppendFloat(b, x, 'f', -1, 64)
}

// appendRounded appends numbers, separated by commas, rounded to some decimals and without trailing
// zeros. It keeps their order. If decimals is negative, or more than a float64 holds, they are exact.
//
// This is most of the work of a message, so numbers of up to eight digits are built in one word.
func appendRounded(b []byte, decimals int, values ...float64) []byte {
	for len(values) > 0 {
		var done int
		if uint(decimals) < 8 {
			b, done = appendShort(b, uint(decimals), values)
		}
		if done < len(values) {
			b = append(appendLong(b, decimals, values[done]), ',')
			done++
		}
		if values = values[done:]; len(values) == 0 {
			b = b[:len(b)-1]
		}
	}
	return b
}

// appendShort appends values, each with a comma, until one has over eight digits, and counts them.
func appendShort(b []byte, decimals uint, values []float64) ([]byte, int) {
	const (
		room       = 24 // for a sign, two overlapping words of digits, a point and a comma
		asciiZeros = 0x3030303030303030
	)
	b = slices.Grow(b, room*len(values))
	text, n := b[:cap(b)], uint(len(b))
	scale, wholeBits := math.Pow10(int(decimals)), 64-8*decimals
	lastWhole := uint64(1) << (wholeBits - 8)
	for i, x := range values {
		units := math.Abs(x)*scale + 0.5
		if !(units < 1e8) {
			return text[:n], i
		}
		u := uint32(units)
		digits := uint64(fourDigits[u/10000]) | uint64(fourDigits[u%10000])<<32
		out, end := (*[room]byte)(text[n:]), uint(0)
		out[0] = '-'
		if u != 0 {
			end = uint(math.Float64bits(x) >> 63)
		}
		zeroBits := uint(bits.TrailingZeros64(digits|lastWhole)) & 56
		binary.LittleEndian.PutUint64(out[end:], digits>>zeroBits|asciiZeros)
		end = (end + (wholeBits-zeroBits)/8) & 15
		if fraction := digits >> 8 >> ((wholeBits - 8) & 63); fraction != 0 {
			binary.LittleEndian.PutUint64(out[end:], fraction<<8|asciiZeros&^0xff|'.')
			end += uint(bits.Len64(fraction)+15) / 8
		}
		out[end&15] = ','
		n += end + 1
	}
	return text[:n], len(values)
}

// fourDigits holds the decimal digits of each index in the bytes of a word, the first in the lowest.
var fourDigits = func() (table [10000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()

// appendLong is appendRounded for one number of any length.
func appendLong(b []byte, decimals int, x float64) []byte {
	const maxExactPower = 22
	units := math.Abs(x)*math.Pow10(decimals) + 0.5
	if decimals < 0 || decimals > maxExactPower || !(units < 1e15) {
		return appendExact(b, x)
	}
	n := uint64(units)
	for ; decimals > 0 && n%10 == 0; decimals-- {
		n /= 10
	}
	if x < 0 && n != 0 {
		b = append(b, '-')
	}
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, 10)
	switch whole := len(digits) - decimals; {
	case decimals == 0:
		return append(b, digits...)
	case whole > 0:
		return append(append(append(b, digits[:whole]...), '.'), digits[whole:]...)
	default:
		return append(append(b, "0.0000000000000000000000"[:2-whole]...), digits...)
	}
}
