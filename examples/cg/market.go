package main

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readMatrix reads a square, real matrix in Matrix Market format.
func readMatrix(r io.Reader) (*matrix, error) {
	file, err := unzip(r)
	if err != nil {
		return nil, err
	}
	text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	m := &marketReader{lines: bufio.NewScanner(text)}
	m.lines.Buffer(nil, 1<<20)
	m.lines.Split(splitLines)
	a, err := m.read()
	switch {
	case m.lines.Err() != nil:
		return nil, fmt.Errorf("after line %d: %w", m.line, m.lines.Err())
	case err != nil && !m.ended:
		return nil, fmt.Errorf("line %d: %w", m.line, err)
	}
	return a, err
}

// unzip takes off gzip, if r has it.
func unzip(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(262)
	switch start := string(head); {
	case strings.HasPrefix(start, "\x1f\x8b"):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip: %w", err)
		}
		return unzip(unzipped)
	case strings.HasSuffix(start, "\x00ustar"), strings.HasPrefix(start, "PK\x03\x04"):
		return nil, errors.New("the file is an archive; unpack it and name the .mtx file inside")
	}
	return buffered, nil
}

// splitLines ends a line at LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

type marketReader struct {
	lines *bufio.Scanner
	line  int
	ended bool

	dense, symmetric bool
	n, count         int
}

// next returns the words of the next line that has any, or nil at the end.
func (m *marketReader) next(skipComments bool) []string {
	for m.lines.Scan() {
		m.line++
		text := m.lines.Text()
		if skipComments {
			text, _, _ = strings.Cut(text, "%")
		}
		if words := strings.Fields(strings.TrimRight(text, "\x1a")); len(words) > 0 {
			return words
		}
	}
	m.ended = true
	return nil
}

func (m *marketReader) read() (*matrix, error) {
	if err := m.banner(); err != nil {
		return nil, err
	}
	if err := m.size(); err != nil {
		return nil, err
	}
	var entries []entry
	var e entry // for an array, the next place
	for read := range m.count {
		words := m.next(true)
		if words == nil {
			return nil, fmt.Errorf("the file ends after %d of its %d entries", read, m.count)
		}
		if err := m.entry(&e, words); err != nil {
			return nil, err
		}
		if e.value != 0 {
			entries = append(entries, e)
		}
		if e.row++; m.dense && int(e.row) == m.n {
			if e.row, e.column = 0, e.column+1; m.symmetric {
				e.row = e.column
			}
		}
	}
	if m.next(true) != nil {
		return nil, fmt.Errorf("there are more than the %d entries that the size line gives", m.count)
	}
	if len(entries) < m.n { // This also keeps a false size from costing memory.
		return nil, fmt.Errorf("the matrix is singular: it has %d rows and %d nonzeros", m.n, len(entries))
	}
	if m.symmetric {
		return mirrored(m.n, entries)
	}
	return newMatrix(m.n, entries), nil
}

func (m *marketReader) banner() error {
	words := strings.Fields(strings.ToLower(strings.Join(m.next(false), " ")))
	switch {
	case len(words) == 0:
		return errors.New("the file is empty")
	case len(words) != 5 || strings.TrimLeft(words[0], "%") != "matrixmarket" || words[1] != "matrix":
		return errors.New(`not a Matrix Market file: the header should be like "%%MatrixMarket matrix coordinate real symmetric"`)
	case words[2] != "coordinate" && words[2] != "array":
		return fmt.Errorf("the format is %q, not coordinate or array", words[2])
	case words[3] != "real" && words[3] != "double" && words[3] != "integer":
		return fmt.Errorf("the entries are %q, not real or integer", words[3])
	case words[4] != "general" && words[4] != "symmetric" && words[4] != "hermitian":
		return fmt.Errorf("the symmetry is %q, not symmetric or general", words[4])
	}
	m.dense, m.symmetric = words[2] == "array", words[4] != "general"
	return nil
}

// maxEntries leaves room to mirror them within 32-bit indices.
const maxEntries = math.MaxInt32 / 2

func (m *marketReader) size() error {
	words, names := m.next(true), []string{"rows", "columns", "entries"}
	if m.dense {
		names = names[:2]
	}
	if len(words) != len(names) {
		return fmt.Errorf("the size line should give %s, but is %q", strings.Join(names, ", "), strings.Join(words, " "))
	}
	var size [3]int
	for i, word := range words {
		var err error
		if size[i], err = strconv.Atoi(word); err != nil || size[i] < 0 || size[i] > maxEntries {
			return fmt.Errorf("the number of %s is %q, not a whole number from 0 to %d", names[i], word, maxEntries)
		}
	}
	m.n, m.count = size[0], size[2]
	switch {
	case size[0] != size[1]:
		return fmt.Errorf("the matrix is %d×%d, which is not square", size[0], size[1])
	case m.n == 0:
		return errors.New("the matrix has no rows")
	case m.dense && m.n*m.n > maxEntries:
		return fmt.Errorf("an array of %d×%[1]d is too large", m.n)
	case m.dense && m.symmetric:
		m.count = m.n * (m.n + 1) / 2
	case m.dense:
		m.count = m.n * m.n
	}
	return nil
}

var fortranExponent = strings.NewReplacer("D", "e", "d", "e")

// entry reads one line into e. An array's line has only the value.
func (m *marketReader) entry(e *entry, words []string) (err error) {
	indices, want := []*int32{&e.row, &e.column}, "a row, a column and a value"
	if m.dense {
		indices, want = nil, "one value"
	}
	if len(words) != len(indices)+1 {
		return fmt.Errorf("an entry should be %s, but is %q", want, strings.Join(words, " "))
	}
	for i, index := range indices {
		n, err := strconv.Atoi(words[i])
		if err != nil || n < 1 || n > m.n {
			return fmt.Errorf("the index %q is not a whole number from 1 to %d", words[i], m.n)
		}
		*index = int32(n - 1)
	}
	word := words[len(indices)]
	if e.value, err = strconv.ParseFloat(fortranExponent.Replace(word), 64); err != nil || math.IsNaN(e.value) || math.IsInf(e.value, 0) {
		return fmt.Errorf("the value %q is not a finite number", word)
	}
	return nil
}

// mirrored makes a symmetric matrix from one triangle.
func mirrored(n int, entries []entry) (*matrix, error) {
	stored := newMatrix(n, entries)
	for _, e := range entries {
		if e.row == e.column {
			continue
		}
		if stored.at(int(e.column), int(e.row)) != 0 {
			return nil, fmt.Errorf("a symmetric file holds one triangle, but this has both (%d,%d) and (%[2]d,%[1]d); if it is the whole matrix, call it general",
				e.row+1, e.column+1)
		}
		entries = append(entries, entry{e.column, e.row, e.value})
	}
	return newMatrix(n, entries), nil
}

// writeVector writes x as a Matrix Market array, with every digit.
func writeVector(path string, x []float64) error {
	text := fmt.Appendf(nil, "%%%%MatrixMarket matrix array real general\n%d 1\n", len(x))
	for _, v := range x {
		text = append(strconv.AppendFloat(text, v, 'g', -1, 64), '\n')
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a device or a pipe, which must stay one
		return os.WriteFile(path, text, 0o666)
	}
	target, _ := filepath.EvalSymlinks(path) // It is empty for a new file.
	if err := maybe.WriteFile(cmp.Or(target, path), text, 0o666); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
