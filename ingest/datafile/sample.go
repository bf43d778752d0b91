package datafile

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"tidecast/ingest/infer"
	"tidecast/ingest/literal"
)

// How much of a file its layout is inferred from, within [infer.SampleRows].
const (
	sampleCells    = 20_000 // but at least minSampleRows
	minSampleRows  = 120
	sampleBytes    = 4 << 20
	separatorRows  = 60
	maxSampleCells = 1 << 20
)

// findLayout finds the separator, the header and the first rows of data.
func findLayout(c *infer.Classifier, text *rewinder, live bool) (t *infer.Table, separator byte, err error) {
	if live { // A pipe of plain rows need not wait for a sample.
		rows, _ := sample(c, text.again(), ',', 2)
		if t, err = infer.FindTable(rows); err == nil && t.IsPlain() {
			return t, ',', nil
		}
	}
	separator = findSeparator(c, text)
	rows, err := sample(c, text.again(), separator, infer.SampleRows)
	if err != nil {
		return nil, 0, err
	}
	t, err = infer.FindTable(rows)
	return t, separator, err
}

// sample reads the first rows, at most limit of them. With an error it gives those before it.
func sample(c *infer.Classifier, source io.Reader, separator byte, limit int) (rows []infer.Row, err error) {
	reader := cellReader{lineReader: newLineReader(source), separator: separator}
	for cells, size := 0, 0; len(rows) < limit && size < sampleBytes && cells < maxSampleCells; {
		if cells > sampleCells && len(rows) >= minSampleRows {
			break
		}
		row, err := reader.nextRow()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		if len(row) == 0 || isComment(row) && len(row) == 1 {
			continue
		}
		rows = append(rows, c.Row(reader.number, row))
		for _, cell := range row {
			cells, size = cells+1, size+len(cell)
		}
	}
	return rows, nil
}

func isComment(cells [][]byte) bool {
	first := cells[0]
	return bytes.HasPrefix(first, []byte("```")) || bytes.HasPrefix(first, []byte("//")) ||
		(bytes.HasPrefix(first, []byte("#")) || bytes.HasPrefix(first, []byte("%"))) && !literal.MeansMissing(first)
}

// findSeparator takes the one that leaves the most numbers and dates in cells of their own.
func findSeparator(c *infer.Classifier, text *rewinder) byte {
	// A quote that seems open under one separator may not be under the right one, so errors wait.
	score := func(separator byte) (readable int) {
		rows, _ := sample(c, io.LimitReader(text.again(), sampleBytes), separator, separatorRows)
		for _, row := range rows {
			if len(row.Cells) > 1 {
				readable += row.Readable()
			}
		}
		return readable
	}
	whole, _ := sample(c, io.LimitReader(text.again(), sampleBytes), noSeparator, separatorRows)
	if isOneColumn(whole) {
		return noSeparator
	}
	best, most := byte(','), 0
	for _, separator := range []byte{'\t', ';', '|', ','} {
		if !slices.ContainsFunc(whole, func(row infer.Row) bool { return bytes.IndexByte(row.Cells[0], separator) >= 0 }) {
			continue
		}
		if readable := score(separator); readable > most {
			best, most = separator, readable
		}
	}
	// Spaces also stand inside dates and names, so they separate only where nothing else does.
	if 4*most < len(whole) && score(spaceSeparator) > max(most, len(whole)/2) {
		return spaceSeparator
	}
	return best
}

// isOneColumn reports whether whole lines are numbers. Without a one-cell header, 1,5 is two of them.
func isOneColumn(lines []infer.Row) bool {
	numbers, header, commas := 0, false, false
	for i, line := range lines {
		comma := bytes.Contains(line.Cells[0], []byte(","))
		if literal.IsNumber(line.Cells[0]) {
			header = header || numbers == 0 && i > 0 && !bytes.Contains(lines[i-1].Cells[0], []byte(","))
			numbers, commas = numbers+1, commas || comma
		} else if numbers > 0 && comma {
			return false
		}
	}
	return 2*numbers >= len(lines) && numbers > 0 && (header || !commas)
}
