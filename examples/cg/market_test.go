package main

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

const (
	symmetric = "%%MatrixMarket matrix coordinate real symmetric\n"
	general   = "%%MatrixMarket matrix coordinate real general\n"
	sample    = symmetric + "3 3 4\n1 1 4\n2 1 -1\n2 2 5\n3 3 6\n"
)

func gzipped(text string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func TestReadsFilesAsPeopleHaveThem(t *testing.T) {
	want := &matrix{3, []int32{0, 2, 4, 5}, []int32{0, 1, 0, 1, 2}, []float64{4, -1, -1, 5, 6}}
	for name, text := range map[string]string{
		"plain":           sample,
		"gzip":            gzipped(sample),
		"CRLF and a BOM":  "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"gzip and a BOM":  gzipped("\ufeff" + sample),
		"UTF-16":          gt.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample))(t),
		"CR":              strings.ReplaceAll(sample, "\n", "\r"),
		"upper case":      strings.ToUpper(sample),
		"no last newline": strings.TrimSpace(sample),
		"integer":         strings.Replace(sample, "real", "integer", 1),
		"upper triangle":  strings.Replace(sample, "2 1", "1 2", 1),
		"untidy":          "\n" + symmetric + "% größe\n\n  % more\n 3\t3  4 \n\n3 3 0.6D+1 % note\n%\n2 2 +5.\n2 1 -1e0\n1 1 4\n\n\n",
		"general":         general + "3 3 7\n1 1 4\n2 1 -1\n1 2 -1\n2 2 2\n2 2 3\n3 3 6\n3 1 0\n",
		"array":           "%%MatrixMarket matrix array real general\n3 3\n4\n-1\n0\n-1\n5\n0\n0\n0\n6\n",
		"symmetric array": "%%MatrixMarket matrix array real symmetric\n3 3\n4\n-1\n0\n5\n0\n6\n",
	} {
		if got, err := readMatrix(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) || got.check() != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	zipped := gzipped(sample)
	for want, text := range map[string]string{
		"empty":                          " \n",
		"line 1: not a Matrix Market":    "3 3 4\n",
		`"pattern", not real`:            strings.Replace(sample, "real", "pattern", 1),
		`"complex", not real`:            strings.Replace(sample, "real", "complex", 1),
		`"skew-symmetric"`:               strings.Replace(sample, "symmetric", "skew-symmetric", 1),
		"size line should give":          symmetric,
		"line 2: the matrix is 3×4":      general + "3 4 1\n1 1 1\n",
		`rows is "-3"`:                   general + "-3 -3 1\n",
		"no rows":                        general + "0 0 0\n",
		"1000000000 rows and 1 nonzeros": general + "1000000000 1000000000 1\n1 1 1\n",
		"ends after 3 of its 4":          strings.TrimSuffix(sample, "3 3 6\n"),
		"line 7: there are more":         sample + "3 2 1\n",
		`line 4: the index "0"`:          strings.Replace(sample, "2 1", "2 0", 1),
		`line 4: the index "4"`:          strings.Replace(sample, "2 1", "4 1", 1),
		`line 4: the value "-1,5"`:       strings.Replace(sample, "-1", "-1,5", 1),
		`the value "NaN"`:                strings.Replace(sample, "-1", "NaN", 1),
		"line 4: an entry should be":     strings.Replace(sample, "-1", "", 1),
		"both (1,2) and (2,1)":           symmetric + "2 2 4\n1 1 2\n2 1 1\n1 2 1\n2 2 2\n",
		"not symmetric":                  strings.Replace(sample, "symmetric", "general", 1),
		"diagonal has -5 in row 2":       strings.Replace(sample, "5", "-5", 1),
		"diagonal has 0 in row 3":        strings.Replace(sample, "3 3 6", "3 2 6", 1),
		"unexpected EOF":                 zipped[:len(zipped)-4],
		"archive":                        gzipped(strings.Repeat("\x00", 257) + "ustar"),
	} {
		path := filepath.Join(t.TempDir(), "a.mtx")
		gt.Do(t, os.WriteFile(path, []byte(text), 0o644))
		testenv.WantError(t, gt.Err(options{input: path}.matrix()), "a.mtx", want)
	}
}

func FuzzReadMatrix(f *testing.F) {
	f.Add(sample)
	f.Add("%%MatrixMarket matrix array real symmetric\n2 2\n4\n-1\n5\n")
	f.Fuzz(func(t *testing.T, text string) {
		a, err := readMatrix(strings.NewReader(text))
		if err == nil && a.check() == nil && (int(a.starts[a.n]) != len(a.values) || int(slices.Max(a.columns)) >= a.n) {
			t.Errorf("a malformed matrix: %v", a)
		}
	})
}
