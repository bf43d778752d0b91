package datafile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tidecast/ingest"
	"tidecast/ingest/literal"
	"tidecast/window"
)

// Options hold what a file cannot say about itself. The zero value suits most files.
type Options struct {
	// Mapping names columns or fields. What it leaves open is inferred from the file's first rows.
	Mapping ingest.Mapping
	// IfPlain, if set, replaces Mapping for a file of nothing but series, time and value. So a topic's
	// mapping does not stand in the way of a plain file.
	IfPlain *ingest.Mapping
	// Zone applies to times without an offset; UTC if nil.
	Zone *time.Location
	// Step spaces the rows of a file that has no time column, from [Untimed] on.
	Step time.Duration
	// DecimalMark is '.' or ',', or 0 to go by the file's numbers.
	DecimalMark byte
	// AsArrived keeps the file's order. Otherwise each series comes in time order.
	AsArrived bool
	// Warn, if set, is told in a sentence about each kind of thing that was left out.
	Warn func(message string)
}

// Untimed is the time given to the first row of a file that has no times.
var Untimed = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func (o *Options) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// rowReader gives a file's readings in the file's order.
type rowReader interface {
	// next appends the readings of a row. With a *RecordError, they are those that the row had besides.
	next(dst []window.Reading) ([]window.Reading, error)
	// position names the last row for a message.
	position() string
	// buffered reports whether next is likely to return without waiting for input.
	buffered() bool
}

// File gives the readings of a CSV or JSON Lines file, gzipped or not. Rows and cells that cannot be
// read are left out and reported to [Options.Warn]; a file with no reading at all is an error.
type File struct {
	name    string
	options Options
	closer  io.Closer
	text    *rewinder
	rows    rowReader
	// ordered holds the whole file unless the options say AsArrived.
	ordered *spool

	row, pending []window.Reading // the last row, and what is left of it
	count        int
	refusals     []refusals
	err          error
}

// refusals counts the rows with one kind of fault.
type refusals struct {
	reason ingest.Reason
	first  string
	count  int
}

// Open opens a path, or standard input for "-".
func Open(path string, options Options) (*File, error) {
	if path == "-" {
		return New(os.Stdin, "standard input", options)
	}
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	file, err := New(source, path, options)
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	file.closer = source
	return file, nil
}

// New reads enough of source to know its layout, and calls it name in messages.
func New(source io.Reader, name string, options Options) (*File, error) {
	if err := options.Mapping.Validate(); err != nil {
		return nil, err
	}
	if warn := options.Warn; warn != nil {
		options.Warn = func(message string) { warn(name + ": " + message) }
	}
	f := &File{name: name, options: options, text: &rewinder{}}
	if err := f.open(source); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), f.Close())
	}
	return f, nil
}

// asText unzips a source if it is gzipped, and follows its byte-order mark if it has one.
func asText(source io.Reader) (text io.Reader, err error) {
	buffered := bufio.NewReaderSize(source, readSize)
	text = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		text, err = gzip.NewReader(buffered)
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), err
}

func (f *File) open(source io.Reader) (err error) {
	if f.text.source, err = asText(source); err != nil {
		return err
	}
	// A JSON array may be one line of any length.
	lines := newLineReader(io.LimitReader(f.text.again(), sampleBytes))
	first, err := lines.nextContent()
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case err != nil:
		return err
	case bytes.IndexByte(first, 0) >= 0 || bytes.HasPrefix(first, []byte("PK\x03\x04")) || bytes.HasPrefix(first, []byte("PAR1\x15")):
		return errors.New("not a text file; save it as CSV or JSON Lines in UTF-8, compressed with gzip if at all")
	case startsJSON(first), f.options.Mapping.Format == ingest.FormatInflux && bytes.Contains(first, []byte("=")):
		f.rows, err = openRecords(f.text, first, &f.options)
	default:
		f.rows, err = openCSV(f.text, &f.options)
	}
	return err
}

// Read fills dst with the next readings and says how many. It returns either at least one reading
// or an error, which is [io.EOF] at the end.
//
// Only a whole file can be known to be in order. So unless the options say AsArrived, the first
// call parses all of it, into a compact temporary file if it is large.
func (f *File) Read(dst []window.Reading) (n int, err error) {
	if f.options.AsArrived {
		n, err = f.readArrived(dst)
	} else {
		n, err = f.readOrdered(dst)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s: %w", f.name, err)
	}
	return n, err
}

func (f *File) readArrived(dst []window.Reading) (n int, err error) {
	for n < len(dst) {
		if len(f.pending) == 0 && (n > 0 && !f.rows.buffered() || !f.nextRow()) {
			break
		}
		copied := copy(dst[n:], f.pending)
		n, f.pending = n+copied, f.pending[copied:]
	}
	if n > 0 {
		return n, nil
	}
	return 0, f.err
}

func (f *File) readOrdered(dst []window.Reading) (int, error) {
	if f.ordered == nil {
		f.ordered = newSpool()
		for f.nextRow() {
			f.err = f.ordered.add(f.row)
		}
		if errors.Is(f.err, io.EOF) {
			f.err = f.ordered.rewind()
		}
	}
	if f.err != nil {
		return 0, f.err
	}
	return f.ordered.read(dst)
}

// nextRow moves to the next row, which may have no readings, or sets f.err.
func (f *File) nextRow() bool {
	if f.err != nil {
		return false
	}
	var err error
	f.row, err = f.rows.next(f.row[:0])
	f.pending, f.count = f.row, f.count+len(f.row)
	if err == nil {
		return true
	}
	if refusal, ok := errors.AsType[*ingest.RecordError](err); ok {
		f.note(refusal)
		return true
	}
	if f.err = err; errors.Is(err, io.EOF) {
		f.err = cmp.Or(f.conclude(), err)
	}
	return false
}

func (f *File) note(refusal *ingest.RecordError) {
	for i := range f.refusals {
		if f.refusals[i].reason == refusal.Reason {
			f.refusals[i].count++
			return
		}
	}
	f.refusals = append(f.refusals, refusals{refusal.Reason, f.rows.position() + ": " + refusal.Error() + flagFor(refusal), 1})
}

// flagFor names the flag that mends a fault whose message speaks of a stream's settings.
func flagFor(err error) string {
	switch {
	case errors.Is(err, literal.ErrNotATime):
		return " (--time-format)"
	case errors.Is(err, literal.ErrDateOrder):
		return " (--day-first or --month-first)"
	case errors.Is(err, literal.ErrForeignZone):
		return " (--timezone)"
	case errors.Is(err, ingest.ErrNoTime):
		return " (--time)"
	}
	return ""
}

// conclude reports what was left out, and fails if that was everything.
func (f *File) conclude() error {
	unmatched := ""
	if records, ok := f.rows.(*recordReader); ok {
		unmatched = records.decoder.Unmatched()
	}
	switch {
	case f.count == 0 && len(f.refusals) > 0:
		return errors.New("no readings: " + f.refusals[0].first)
	case f.count == 0 && unmatched != "":
		return errors.New("no readings: no record matches " + unmatched)
	case f.count == 0:
		return errors.New("no readings: every value is missing")
	case unmatched != "":
		f.options.warn("no record matches %s", unmatched)
	}
	for _, r := range f.refusals {
		if r.count == 1 {
			f.options.warn("left out, %s", r.first)
		} else {
			f.options.warn("left out %d times, first at %s", r.count, r.first)
		}
	}
	return nil
}

// Close releases the file and any temporary storage.
func (f *File) Close() error {
	err := f.text.kept.Close()
	if f.ordered != nil {
		err = errors.Join(err, f.ordered.store.Close())
	}
	if f.closer != nil {
		err = errors.Join(err, f.closer.Close())
	}
	return err
}

// Read returns all the readings of a file at once.
func Read(path string, options Options) (readings []window.Reading, err error) {
	file, err := Open(path, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	return file.ReadAll()
}

// ReadAll returns the readings that are left.
func (f *File) ReadAll() (readings []window.Reading, err error) {
	batch := make([]window.Reading, 1024)
	for {
		n, err := f.Read(batch)
		if errors.Is(err, io.EOF) {
			return readings, nil
		} else if err != nil {
			return nil, err
		}
		readings = append(readings, batch[:n]...)
	}
}
