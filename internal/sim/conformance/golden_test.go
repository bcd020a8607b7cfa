package conformance

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/sim/fp"
)

var (
	recordDir  = flag.String("record", "", "write gpu.txt and values.gob.gz to this `folder`, and check nothing")
	valuesFile = flag.String("values", "", "a recorded values.gob.gz, to say which value of an exact result is wrong")
)

func TestMain(m *testing.M) {
	if m.Run() == 0 && *recordDir != "" {
		if err := writeRecording(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

// A tolerance bounds the difference between two results that are approximate. The
// zero value means that they are exact.
type tolerance struct {
	relative, absolute float64
}

func ulps32(n float64) tolerance { return tolerance{n * 0x1p-23, n * 0x1p-149} }

func ulps64(n float64) tolerance { return tolerance{n * 0x1p-52, n * 0x1p-1074} }

// A result is an array that a kernel wrote.
type result struct {
	data   []byte
	size   int       // of an element
	format fp.Format // zero for integers
	tolerance
	explain func(i int) string // nil, or what the i-th element was computed from
}

func (r result) at(data []byte, i int) uint64 {
	var word [8]byte
	copy(word[:], data[i*r.size:][:r.size])
	return binary.LittleEndian.Uint64(word[:])
}

// differences describes the first few elements that are too far from want's.
func (r result) differences(want []byte) string {
	if len(want) != len(r.data) {
		return fmt.Sprintf("%d bytes, want %d", len(r.data), len(want))
	}
	var lines []string
	for i := 0; i < len(want)/r.size && len(lines) < 4; i++ {
		a, b := r.at(r.data, i), r.at(want, i)
		line := fmt.Sprintf("element %d is %#x, want %#x", i, a, b)
		if r.format != (fp.Format{}) {
			x, y := r.format.Value(a), r.format.Value(b)
			if r.tolerance != (tolerance{}) && (math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= r.relative*min(math.Abs(x), math.Abs(y))+r.absolute) {
				continue
			}
			line += fmt.Sprintf(" (%g, want %g)", x, y)
		}
		if a != b {
			if r.explain != nil {
				line += ", from " + r.explain(i)
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// entry returns what gpu.txt holds: a hash of an exact result, or all of another.
func (r result) entry() string {
	if r.tolerance != (tolerance{}) {
		return base64.StdEncoding.EncodeToString(r.data)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(r.data))
}

var recorded = map[string]result{}

var golden = sync.OnceValues(func() (map[string]string, error) {
	text, err := os.ReadFile("testdata/gpu.txt")
	entries := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, entry, _ := strings.Cut(strings.TrimSpace(line), "\t")
		entries[name] = entry
	}
	return entries, err
})

var values = sync.OnceValues(func() (all map[string][]byte, err error) {
	data, err := os.ReadFile(*valuesFile)
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return all, gob.NewDecoder(unzipped).Decode(&all)
})

// check fails the test unless r is what the GPU gave under that name.
func (r result) check(t *testing.T, name string) {
	t.Helper()
	if *recordDir != "" {
		recorded[name] = r
		return
	}
	entries, err := golden()
	var want []byte
	switch {
	case err != nil || entries[name] == r.entry():
	case entries[name] == "":
		err = errors.New("no result is recorded")
	case r.tolerance != tolerance{}:
		want, err = base64.StdEncoding.DecodeString(entries[name])
	case *valuesFile == "":
		err = errors.New("it differs from the GPU's result; -values would say where")
	default:
		var all map[string][]byte
		all, err = values()
		want = append([]byte{}, all[name]...)
	}
	if err != nil {
		t.Errorf("%s: %v", name, err)
	} else if want != nil && r.differences(want) != "" {
		t.Errorf("%s:\n%s", name, r.differences(want))
	}
}

func writeRecording() error {
	dev, err := cuda.Open(0)
	if err != nil {
		return err
	}
	major, minor, err := cuda.DriverVersion()
	text, all := fmt.Appendf(nil, "# Recorded on %s, with the driver for CUDA %d.%d.\n", dev, major, minor), map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		text, all[name] = fmt.Appendf(text, "%s\t%s\n", name, recorded[name].entry()), recorded[name].data
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	return errors.Join(err, gob.NewEncoder(zipper).Encode(all), zipper.Close(),
		os.WriteFile(filepath.Join(*recordDir, "gpu.txt"), text, 0o644), os.WriteFile(filepath.Join(*recordDir, "values.gob.gz"), packed.Bytes(), 0o644))
}

// A generator is a stream of random numbers that no release of Go can change.
type generator uint64

func (g *generator) next() uint64 {
	*g += 0x9e3779b97f4a7c15
	x := uint64(*g)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// unit returns a number between -1 and 1.
func (g *generator) unit() float64 { return float64(int64(g.next())) / (1 << 63) }
