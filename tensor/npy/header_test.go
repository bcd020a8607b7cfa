package npy_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor/npy"
)

func TestHeadersOfOtherWriters(t *testing.T) {
	want := npy.Header{Type: npy.Float64, Shape: []int{2, 3}, Fortran: true}
	for _, text := range []string{
		`{"shape":(2,3),"fortran_order":True,"descr":"<f8"}`,
		"{'descr': '=f8', 'fortran_order': True, 'shape': (2L, 3L), }   \n",
		" { 'descr' : 'f8' ,\r\n\t'fortran_order' : True , 'shape' : ( 2 , 3 , ) }",
	} {
		if got := gt.Get(npy.ReadHeader(bytes.NewReader(withHeader(text))))(t); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v", text, got)
		}
	}
}

func badFiles(t testing.TB) map[string][]byte {
	edited := func(old, replacement string) []byte {
		return withHeader(strings.Replace("{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}", old, replacement, 1))
	}
	return map[string][]byte{
		"the file is empty":             nil,
		`it starts with "1,2,3\n"`:      []byte("1,2,3\n"),
		"a zip archive":                 written(t, "stored.npz"),
		"Git LFS":                       []byte("version https://git-lfs.github.com/spec/v1"),
		"version 4.0":                   []byte("\x93NUMPY\x04\x00"),
		"claims 4294967295 bytes":       []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"),
		"records":                       written(t, "records.npy"),
		"pickled Python objects":        written(t, "objects.npy"),
		"bfloat16":                      edited("<f4", "<V2"),
		"extended floats":               edited("<f4", "<f16"),
		`type "" is not known`:          edited("<f4", ""),
		`lacks the key "fortran_order"`: edited("'fortran_order': False,", ""),
		`the key "shape" twice`:         edited("{", "{'shape': (), "),
		`unknown key "x"`:               edited("{", "{'x': 1, "),
		"in place of True or False":     edited("False", "0"),
		`"-3)}" in place of an extent`:  edited("3", "-3"),
		`"3)}" in place of ")"`:         edited("2,", "2"),
		`"x" in place of the end`:       edited("}", "} x"),
		"overflows":                     edited("2, 3", "4294967296, 4294967296"),
		"65 axes":                       edited("2, 3", strings.Repeat("1,", 65)),
	}
}

func TestBadHeadersNameTheCause(t *testing.T) {
	for want, file := range badFiles(t) {
		gt.Refused(t, gt.Err(npy.ReadHeader(bytes.NewReader(file))), cuda.ErrInvalid, want)
	}
}

// A header is refused as invalid, or it means the same when it is spelled in the usual way.
func FuzzReadHeader(f *testing.F) {
	for _, file := range badFiles(f) {
		f.Add(file)
	}
	for _, path := range gt.Get(filepath.Glob("testdata/*.npy"))(f) {
		f.Add(written(f, filepath.Base(path)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		h, err := npy.ReadHeader(bytes.NewReader(file))
		if err != nil {
			if !errors.Is(err, cuda.ErrInvalid) {
				t.Fatalf("%v does not match ErrInvalid", err)
			}
			return
		}
		again := gt.Get(npy.ReadHeader(bytes.NewReader(npy.EncodeHeader(h))))(t)
		if h.Fortran, h.BigEndian = false, false; !reflect.DeepEqual(h, again) {
			t.Fatalf("%+v comes back as %+v", h, again)
		}
	})
}
