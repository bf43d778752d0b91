package literal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// Time formats that are neither an epoch unit nor a layout.
const (
	DayFirst   = "day-first"
	MonthFirst = "month-first"

	Spreadsheet = "spreadsheet"
	Year        = "year"
	Compact     = "compact"
)

// Times stay within the years 1 to 9999, which RFC 3339 can write.
const (
	minUnixSecond = -62135596800
	maxUnixSecond = 253402300799
)

var epochUnits = map[string]time.Duration{
	"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "µs": time.Microsecond, "ns": time.Nanosecond,
}

// Reasons why text is no time.
var (
	ErrNotATime  = errors.New("not a known way to write a time; give its layout as the time format")
	ErrTimeRange = errors.New("outside the years 1 to 9999")
	ErrDateOrder = errors.New("either the day or the month may come first; set the time format to day-first or month-first")
)

// TimeParser reads the times of one stream or file.
type TimeParser struct {
	format string
	unit   time.Duration // of an epoch, or 0 to go by its magnitude
	layout bool
	clock  wallClock
}

// NewTimeParser prepares for a format that [CheckTimeFormat] accepts. Times without an offset are
// read in zone, or in UTC if it is nil.
func NewTimeParser(format string, zone *time.Location) *TimeParser {
	return &TimeParser{format: format, unit: epochUnits[format], layout: isLayout(format), clock: wallClock{zone: cmp.Or(zone, time.UTC)}}
}

// CheckTimeFormat refuses a format that is not empty, a name, an epoch's unit or a layout.
func CheckTimeFormat(format string) error {
	named := []string{"", "rfc3339", DayFirst, MonthFirst, Spreadsheet, Year, Compact}
	if slices.Contains(named, format) || IsEpochUnit(format) || isLayout(format) {
		return nil
	}
	return fmt.Errorf("%q is none of s, ms, us, ns, %s, or a layout such as %q", format, strings.Join(named[1:], ", "), "%d.%m.%Y %H:%M")
}

// IsEpochUnit reports whether a format is s, ms, us or ns.
func IsEpochUnit(format string) bool { return epochUnits[format] != 0 }

func isLayout(format string) bool {
	return strings.Contains(format, "%") || strings.Contains(format, "06")
}

// Read reads a time that has no space around it.
func (p *TimeParser) Read(text []byte) (at Instant, err error) {
	switch {
	case p.layout:
		at, err = p.readLayout(string(text))
	case p.format != Compact && LooksNumeric(text):
		at, err = p.readNumber(text)
	default:
		at, err = p.readSpelled(text)
	}
	if err == nil && !InRange(at.First) {
		err = ErrTimeRange
	}
	return at, err
}

// InRange reports whether t lies in the years 1 to 9999.
func InRange(t time.Time) bool { return t.Unix() >= minUnixSecond && t.Unix() <= maxUnixSecond }

// LooksNumeric tells 1773144000.25 and 1.7e9 from 2026-03-10 and 10.03.2026.
func LooksNumeric(text []byte) bool {
	points := 0
	for i, c := range text {
		switch {
		case isDigit(c):
		case c == '.' || c == ',':
			points++
		case c == 'e' || c == 'E':
		case (c == '-' || c == '+') && (i == 0 || text[i-1]|0x20 == 'e'):
		default:
			return false
		}
	}
	return len(text) > 0 && points <= 1
}

func (p *TimeParser) readNumber(text []byte) (Instant, error) {
	if p.format != Spreadsheet && p.format != Year && !bytes.ContainsAny(text, ".,eE") {
		count, err := strconv.ParseInt(string(text), 10, 64)
		if err != nil {
			return Instant{}, ErrTimeRange
		}
		// As an epoch, 20260310120000 would lie in the 27th century.
		if p.unit == 0 && len(text) == 14 && count > 19e12 && count < 22e12 {
			return p.readSpelled(text)
		}
		unit := p.unitOf(float64(count))
		perSecond := int64(time.Second / unit)
		return Instant{First: time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()}, nil
	}
	number, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64)
	if err != nil {
		return Instant{}, ErrNotATime
	}
	return p.fromFloat(number)
}

func (p *TimeParser) fromFloat(number float64) (Instant, error) {
	switch p.format {
	case Spreadsheet:
		// Spreadsheets count days from 1899-12-30, and keep about a tenth of a second.
		const unixEpochSerial = 25569
		wall, err := fromSeconds(math.Round((number-unixEpochSerial)*864000) / 10)
		return p.clock.locate(wall), err
	case Year:
		if number < 1 || number >= 9999 {
			return Instant{}, ErrTimeRange
		}
		year, share := math.Modf(number)
		start := time.Date(int(year), 1, 1, 0, 0, 0, 0, time.UTC)
		elapsed := time.Duration(share * float64(start.AddDate(1, 0, 0).Sub(start)))
		return p.clock.locate(start.Add(elapsed.Round(time.Second))), nil
	}
	at, err := fromSeconds(number / float64(time.Second/p.unitOf(number)))
	return Instant{First: at}, err
}

// unitOf picks the one unit that puts an epoch between the years 1973 and 5138.
func (p *TimeParser) unitOf(count float64) time.Duration {
	switch count = math.Abs(count); {
	case p.unit != 0:
		return p.unit
	case count < 1e11:
		return time.Second
	case count < 1e14:
		return time.Millisecond
	case count < 1e17:
		return time.Microsecond
	}
	return time.Nanosecond
}

// fromSeconds rounds to the microsecond, below which a float64 epoch is noise.
func fromSeconds(seconds float64) (time.Time, error) {
	if !(seconds >= minUnixSecond && seconds <= maxUnixSecond) {
		return time.Time{}, ErrTimeRange
	}
	whole, fraction := math.Modf(seconds)
	return time.Unix(int64(whole), int64(math.Round(fraction*1e6))*1e3).UTC(), nil
}

// unzoned marks the times that a layout left without a zone. No real zone has its offset.
var unzoned = time.FixedZone("unzoned", 1)

func (p *TimeParser) readLayout(text string) (at Instant, err error) {
	var parsed time.Time
	if strings.Contains(p.format, "%") {
		parsed, err = timefmt.ParseInLocation(text, p.format, unzoned)
	} else {
		parsed, err = time.ParseInLocation(p.format, text, unzoned)
	}
	if err != nil {
		return Instant{}, fmt.Errorf("does not fit the layout %q", p.format)
	}
	name, offset := parsed.Zone()
	switch {
	case strings.Contains(p.format, "%s"):
	case parsed.Location() == unzoned:
		return p.clock.locate(parsed.UTC().Add(time.Second)), nil
	case offset == 0 && name != "":
		// Both libraries give an abbreviation that they do not know the offset 0.
		return p.clock.locateIn(parsed.UTC(), name)
	}
	return Instant{First: parsed.UTC()}, nil
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
