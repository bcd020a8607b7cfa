package safetensors_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor/safetensors"
)

func badFiles() map[string][]byte {
	const good = `{"a":{"dtype":"F32","shape":[2],"data_offsets":[0,8]},"b":{"dtype":"U8","shape":[1],"data_offsets":[8,9]}}`
	edited := func(old, replacement string) []byte { return withHeader(strings.Replace(good, old, replacement, 1), 9) }
	return map[string][]byte{
		"Git LFS":                                []byte("version https://git-lfs.github.com/spec/v1"),
		"PyTorch's pickle":                       []byte("PK\x03\x04\x00\x00\x08\x08\x00\x00"),
		"that is 1099511627776 bytes":            []byte("\x00\x00\x00\x00\x00\x01\x00\x00{}"),
		"1 bytes after its last tensor":          withHeader(good, 10),
		"not a JSON object":                      withHeader("[]", 0),
		"not JSON":                               edited("}}", "}} x"),
		"not UTF-8":                              edited("a", "\xff"),
		`the name "a" twice`:                     edited(`"b"`, `"a"`),
		`"__metadata__"`:                         edited(`{`, `{"__metadata__":{"n":1},`),
		`"a": it lacks dtype, shape`:             edited(`"shape":[2],`, ""),
		"negative extent":                        edited("[2]", "[-2]"),
		"overflows":                              edited("[2]", "[4294967296,4294967296]"),
		"12 bytes, and its data_offsets span 8":  edited("[2]", "[3]"),
		"are not a start and an end":             edited("[0,8]", "[8,0]"),
		`"a" and "b" overlap`:                    edited("[8,9]", "[7,8]"),
		`2 bytes before the tensor "b" belong t`: edited("[8,9]", "[10,11]"),
	}
}

func TestBadHeadersNameTheCause(t *testing.T) {
	for want, file := range badFiles() {
		gt.Refused(t, gt.Err(open(file)), cuda.ErrInvalid, want)
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	file := written(t, "sharded/model-00001-of-00002.safetensors")
	for n := range file {
		gt.Refused(t, gt.Err(open(file[:n])), io.ErrUnexpectedEOF, "truncated")
	}
}

// A file is refused as invalid, or it has at least a byte for each element that could be read from it.
func FuzzHeader(f *testing.F) {
	for _, file := range badFiles() {
		f.Add(file)
	}
	f.Add(written(f, "types.safetensors"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := open(data)
		if err != nil && !errors.Is(err, cuda.ErrInvalid) {
			t.Fatalf("%v does not match ErrInvalid", err)
		}
		total := 0.0
		for _, name := range file.Names() {
			if info, _ := file.Info(name); safetensors.Known(info.Type) {
				n := 1.0
				for _, extent := range info.Shape {
					n *= float64(extent)
				}
				total += n
			}
		}
		if !(total <= float64(len(data))) {
			t.Fatalf("%d bytes are taken to hold %g elements", len(data), total)
		}
	})
}
