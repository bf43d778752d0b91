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
// This is most of the work of a message, and strconv takes ten times as long.
func appendRounded(b []byte, decimals int, values ...float64) []byte {
	scale := math.Pow10(decimals)
	fractionBits := 8 * uint(decimals) & 63
	for _, x := range values {
		units := math.Abs(x)*scale + 0.5
		if uint(decimals) >= 8 || !(units < 1e8) {
			b = append(appendRoundedLong(b, decimals, x), ',')
			continue
		}
		// A number is a sign, two overlapping words of digits, a point and a comma.
		b = slices.Grow(b, 24)
		text, n := b[len(b):len(b)+24], 0
		digits := spreadDigits(uint32(units))
		text[0] = '-'
		if x < 0 && digits != 0 {
			n = 1
		}
		leadingZeros := min(bits.TrailingZeros64(digits)/8, 7-decimals)
		binary.LittleEndian.PutUint64(text[n:], digits>>(8*uint(leadingZeros)&63)|asciiZeros)
		n += 8 - decimals - leadingZeros
		if fraction := digits >> 1 >> (63 - fractionBits); fraction != 0 {
			text[n] = '.'
			binary.LittleEndian.PutUint64(text[n+1:], fraction|asciiZeros)
			n += 1 + (bits.Len64(fraction)+7)/8
		}
		text[n] = ','
		b = b[:len(b)+n+1]
	}
	return b[:len(b)-min(len(values), 1)]
}

const asciiZeros = 0x3030303030303030

// spreadDigits puts the eight decimal digits of n into the bytes of a word, the first in the lowest.
// It halves the groups of digits twice, dividing all groups at once by a multiplication and a shift.
func spreadDigits(n uint32) uint64 {
	fours := uint64(n/10000) | uint64(n%10000)<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}

// appendRoundedLong is appendRounded for one number of any length.
func appendRoundedLong(b []byte, decimals int, x float64) []byte {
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
