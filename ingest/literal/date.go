package literal

import (
	"bytes"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

var errNoSuchDate = errors.New("no such date or time of day")

// readSpelled reads a date, then perhaps a time of day, then perhaps a zone, as RFC 3339 and most
// programs and people write them.
func (p *TimeParser) readSpelled(text []byte) (Instant, error) {
	at, err := p.readMoment(text)
	if err == nil {
		return at, nil
	}
	if monday, ok := isoWeek(text); ok {
		return p.clock.locate(monday), nil
	}
	// An interval is dated at its start.
	if start, end, ok := bytes.Cut(text, []byte(" - ")); ok {
		if _, endErr := p.readMoment(end); endErr == nil {
			return p.readMoment(start)
		}
	}
	return at, err
}

// isoWeek reads a week such as 2026-W11, and gives its Monday.
func isoWeek(text []byte) (monday time.Time, ok bool) {
	s := dateScanner{text: text}
	year, digits := s.number(4)
	_ = s.accept('-') || s.accept(' ')
	if digits < 4 || !s.accept('W') {
		return monday, false
	}
	week, _ := s.number(2)
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC) // always in the first week
	monday = fourth.AddDate(0, 0, 7*(week-1)-int(fourth.Weekday()+6)%7)
	_, found := monday.ISOWeek()
	return monday, s.done() && found == week
}

func (p *TimeParser) readMoment(text []byte) (Instant, error) {
	s := dateScanner{text: text}
	year, month, day, err := s.date(p.format)
	if err != nil {
		return Instant{}, err
	}
	wall := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if month < 1 || month > 12 || day < 1 || (day > 28 && wall.Day() != day) {
		return Instant{}, errNoSuchDate
	}
	s.skipToClock()
	if isDigit(s.peek()) {
		sinceMidnight, ok := s.clock()
		if !ok {
			return Instant{}, errNoSuchDate
		}
		wall = wall.Add(sinceMidnight)
	}
	return s.zone(wall, &p.clock)
}

// IsTimeOfDay reports whether text is a time without a date, such as 17:24 or 18.00.00.
func IsTimeOfDay(text []byte) bool {
	s := dateScanner{text: text}
	dotted := len(text) == len("18.00.00") && text[2] == '.' && text[5] == '.'
	if !isDigit(s.peek()) || !dotted && bytes.IndexByte(text, ':') < 0 {
		return false
	}
	_, ok := s.clock()
	s.accept('Z')
	return ok && s.done()
}

// IsCalendarWord reports whether text is an English weekday or month.
func IsCalendarWord(text []byte) bool {
	s := dateScanner{text: text}
	_, known := s.monthByName()
	return known && s.done() && len(text) > len("Q1")
}

// dateScanner is a position in the text of a date.
type dateScanner struct {
	text []byte
	at   int
}

func (s *dateScanner) done() bool { return s.at >= len(s.text) }

func (s *dateScanner) peek() byte {
	if s.done() {
		return 0
	}
	return s.text[s.at]
}

func (s *dateScanner) accept(c byte) bool {
	if s.done() || s.text[s.at] != c {
		return false
	}
	s.at++
	return true
}

func (s *dateScanner) skipSpaces() {
	for s.peek() == ' ' {
		s.at++
	}
	if s.peek() >= utf8.RuneSelf { // Many locales put a no-break space before AM and PM.
		s.at = len(s.text) - len(bytes.TrimLeftFunc(s.text[s.at:], unicode.IsSpace))
	}
}

// number reads at most limit digits, and says how many there were.
func (s *dateScanner) number(limit int) (value, digits int) {
	for ; digits < limit && isDigit(s.peek()); digits++ {
		value = value*10 + int(s.text[s.at]-'0')
		s.at++
	}
	return value, digits
}

func (s *dateScanner) word() []byte {
	start := s.at
	for isLetter(s.peek()) {
		s.at++
	}
	return s.text[start:s.at]
}

// datePart is a number in a date, or a month by name, which has no digits.
type datePart struct{ value, digits int }

func (d datePart) year() int {
	switch {
	case d.digits == 4:
		return d.value
	case d.value < 69:
		return 2000 + d.value
	}
	return 1900 + d.value
}

// dateParts reads up to three parts, and the separator after the first.
func (s *dateScanner) dateParts() (parts [3]datePart, count int, separator byte) {
	for count < len(parts) && !s.done() {
		switch c := s.peek(); {
		case isDigit(c):
			parts[count].value, parts[count].digits = s.number(8)
			if count++; parts[0].digits > 4 {
				return parts, count, 0
			}
		case isLetter(c):
			month, known := s.monthByName()
			if !known {
				return parts, 0, 0
			}
			if month > 0 {
				parts[count].value = month
				count++
			}
		case c == '-' || c == '/' || c == '.' || c == ' ' || c == ',':
			if count == 1 && separator == 0 {
				separator = c
			}
			s.at++
		default:
			return parts, count, separator
		}
	}
	return parts, count, separator
}

// monthByName reads an English month or a quarter. A weekday or an ordinal's ending gives 0.
func (s *dateScanner) monthByName() (month int, known bool) {
	word := s.word()
	abbreviates := func(name string) bool {
		return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(string(word), name[:len(word)])
	}
	for month := time.January; month <= time.December; month++ {
		if abbreviates(month.String()) {
			return int(month), true
		}
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(day.String()) {
			return 0, true
		}
	}
	switch string(word) {
	case "st", "nd", "rd", "th":
		return 0, true
	case "M": // as in 2026M03, but not in a meter's name, M03
		afterYear := s.at == len("2026M")
		month, _ = s.number(2)
		return month, afterYear && month > 0
	case "Q", "q":
		quarter, _ := s.number(1)
		return 3*quarter - 2, quarter >= 1 && quarter <= 4
	}
	return 0, false
}

func (s *dateScanner) date(format string) (year, month, day int, err error) {
	parts, count, separator := s.dateParts()
	a, b, c := parts[0], parts[1], parts[2]
	switch {
	case count == 1 && a.digits == 8:
		return a.value / 10000, a.value / 100 % 100, a.value % 100, nil
	case count == 1 && a.digits == 6:
		return a.value / 100, a.value % 100, 1, nil
	case count == 2 && a.digits == 4:
		return a.value, b.value, 1, nil
	case count == 2 && b.digits == 4:
		return b.value, a.value, 1, nil
	case count < 3:
		return 0, 0, 0, ErrNotATime
	case a.digits == 4 && c.digits > 0:
		return a.value, b.value, c.value, nil
	case c.digits != 2 && c.digits != 4:
		return 0, 0, 0, ErrNotATime
	case a.digits == 0, b.digits > 0 && format == MonthFirst:
		return c.year(), a.value, b.value, nil
	case b.digits == 0, format == DayFirst, separator == '.': // no country puts the month first between points
		return c.year(), b.value, a.value, nil
	}
	return 0, 0, 0, ErrDateOrder
}

// skipToClock passes what may stand between a date and its time of day.
func (s *dateScanner) skipToClock() {
	if c := s.peek(); c == 'T' || c == 't' || c == '_' || c == ':' || c == ',' {
		s.at++
	}
	s.skipSpaces()
}

// clock reads hours, then perhaps minutes, seconds, a fraction and AM or PM.
func (s *dateScanner) clock() (sinceMidnight time.Duration, ok bool) {
	var minute, second, nanos int
	hour, _ := s.number(2)
	if s.clockSeparator() {
		minute, _ = s.number(2)
		if s.clockSeparator() {
			second, _ = s.number(2)
			nanos = s.fraction()
		}
	}
	if hour, ok = s.meridiem(hour); !ok {
		return 0, false
	}
	sinceMidnight = time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(nanos)
	// 24:00 ends a day, and second 60 is a leap second.
	return sinceMidnight, minute < 60 && second <= 60 && sinceMidnight <= 24*time.Hour
}

// clockSeparator reports whether another part of the clock follows, and moves to it.
func (s *dateScanner) clockSeparator() bool {
	if c := s.peek(); (c == ':' || c == '.' || c == ' ') && s.at+1 < len(s.text) && isDigit(s.text[s.at+1]) {
		s.at++
	}
	return isDigit(s.peek())
}

func (s *dateScanner) fraction() (nanos int) {
	if !s.accept('.') && !s.accept(',') {
		return 0
	}
	nanos, digits := s.number(9)
	for ; digits < 9; digits++ {
		nanos *= 10
	}
	for isDigit(s.peek()) {
		s.at++
	}
	return nanos
}

func (s *dateScanner) meridiem(hour int) (int, bool) {
	s.skipSpaces()
	if c := s.peek() | 0x20; c != 'a' && c != 'p' {
		return hour, true
	}
	start := s.at
	switch word := s.word(); {
	case bytes.EqualFold(word, []byte("am")):
		return hour % 12, hour <= 12
	case bytes.EqualFold(word, []byte("pm")):
		return hour%12 + 12, hour <= 12
	}
	s.at = start
	return hour, true
}

// zone reads the rest of the text as nothing, an offset or an abbreviation, and places wall by it.
func (s *dateScanner) zone(wall time.Time, local *wallClock) (Instant, error) {
	s.skipSpaces()
	if s.done() {
		return local.locate(wall), nil
	}
	if name := s.word(); s.done() {
		if len(name) == 1 && name[0]|0x20 == 'z' {
			return Instant{First: wall}, nil
		}
		if len(name) > len("CHADT") {
			return Instant{}, ErrNotATime
		}
		return local.locateIn(wall, string(name))
	}
	sign := 1
	if s.accept('-') {
		sign = -1
	} else if !s.accept('+') {
		return Instant{}, ErrNotATime
	}
	hours, digits := s.number(2)
	s.accept(':')
	minutes, _ := s.number(2)
	// The zone's name may follow its offset, as in "+0100 CET" or "+01:00[Europe/Paris]".
	if next := s.peek(); digits == 0 || hours > 23 || minutes > 59 || (!s.done() && next != ' ' && next != '[') {
		return Instant{}, ErrNotATime
	}
	return Instant{First: wall.Add(time.Duration(-sign*(hours*60+minutes)) * time.Minute)}, nil
}
