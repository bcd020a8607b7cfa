package npy_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/npy"
)

func archive(file []byte) (*npy.Archive, error) {
	return npy.NewArchive(bytes.NewReader(file), int64(len(file)))
}

func TestAStoredArchive(t *testing.T) {
	_, s := gt.Open(t)
	a := gt.Get(npy.OpenArchive("testdata/stored.npz"))(t)
	if got := a.Names(); !slices.Equal(got, []string{"größe/a b", "words", "arr_0"}) {
		t.Errorf("the names are %q", got)
	}
	holds(t, s, gt.Own(npy.ReadEntry[int16](s, a, "arr_0"))(t), sample(times5[int16]), 2, 3, 4)
	holds(t, s, gt.Own(npy.ReadEntry[float32](s, a, "größe/a b"))(t), sample(times5[float32]), 2, 3, 4)
	gt.Refused(t, gt.Err(a.Header("words")), cuda.ErrInvalid, `the array "words"`, "strings")
	gt.Refused(t, gt.Err(npy.ReadEntry[int16](s, a, "arr")), cuda.ErrInvalid, `no array named "arr"`, `"arr_0"`)
	gt.Do(t, a.Close(), a.Close())
	gt.Refused(t, gt.Err(npy.ReadEntry[int16](s, a, "arr_0")), cuda.ErrClosed)
}

func TestWrittenArchivesHoldNumPysFiles(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(tensor.Upload(s, sample(times5[float32]), 2, 3, 4))(t)
	for method, option := range map[uint16]npy.ArchiveOption{zip.Store: nil, zip.Deflate: npy.WithCompression()} {
		var file bytes.Buffer
		w := npy.NewArchiveWriter(&file, option)
		gt.Do(t, npy.WriteEntry(s, w, "first", x.T()), npy.WriteEntry(s, w, "x", x), w.Close(), w.Close())
		gt.Refused(t, npy.WriteEntry(s, w, "late", x), cuda.ErrClosed)

		z := gt.Get(zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len())))(t)
		if got := gt.Get(fs.ReadFile(z, "x.npy"))(t); !bytes.Equal(got, written(t, "float32.npy")) || z.File[1].Method != method {
			t.Errorf("method %d gives %q by method %d", method, got, z.File[1].Method)
		}
		holds(t, s, gt.Own(npy.ReadEntry[float32](s, gt.Own(archive(file.Bytes()))(t), "x"))(t), sample(times5[float32]), 2, 3, 4)
	}
}

func TestAFailedArchiveIsNotFinished(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(tensor.Upload(s, make([]int64, 1000), 1000))(t)
	for name, want := range map[string]string{"x": "already has that name", "a\x00b": "without NUL"} {
		var file bytes.Buffer
		w := npy.NewArchiveWriter(&file)
		gt.Do(t, npy.WriteEntry(s, w, "x", x))
		gt.Refused(t, npy.WriteEntry(s, w, name, x), cuda.ErrInvalid, want)
		gt.Refused(t, w.Close(), cuda.ErrInvalid, want)
		gt.Refused(t, gt.Err(archive(file.Bytes())), io.ErrUnexpectedEOF, "truncated")
	}
}

// rawArchive returns an archive whose array x is stored as it is given, with any size and no checksum that fits.
func rawArchive(t *testing.T, method uint16, data []byte, size int) *npy.Archive {
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	w := gt.Get(z.CreateRaw(&zip.FileHeader{Name: "x.npy", Method: method, CRC32: 1, CompressedSize64: uint64(len(data)), UncompressedSize64: uint64(size)}))(t)
	gt.Do(t, gt.Err(w.Write(data)), z.Close())
	return gt.Own(archive(file.Bytes()))(t)
}

func TestDamagedArchives(t *testing.T) {
	_, s := gt.Open(t)
	file, huge := written(t, "float32.npy"), withHeader("{'descr':'<f4','fortran_order':False,'shape':(1099511627776,)}")
	for want, a := range map[string]*npy.Archive{
		"damaged: zip: checksum error":         rawArchive(t, zip.Store, file, len(file)),
		"damaged: flate":                       rawArchive(t, zip.Deflate, []byte("\xff\xff\xff"), len(file)),
		"neither stored nor deflated":          rawArchive(t, 12, file, len(file)),
		"96 bytes, and only 95":                rawArchive(t, zip.Store, file[:len(file)-1], len(file)-1),
		"2 bytes after its last element":       rawArchive(t, zip.Store, append(file, 0, 0), len(file)+2),
		"4398046511104 bytes, and only 0 are ": rawArchive(t, zip.Store, huge, len(huge)+4<<40),
		"archive is nil":                       nil,
	} {
		gt.Refused(t, gt.Err(npy.ReadEntry[float32](s, a, "x")), cuda.ErrInvalid, want)
	}
	gt.Refused(t, gt.Err(npy.OpenArchive("testdata/float32.npy")), cuda.ErrInvalid, "float32.npy: it is not a .npz file, but a .npy file")
	gt.Refused(t, gt.Err(npy.OpenArchive("testdata")), cuda.ErrInvalid, "not a regular file")
	gt.Refused(t, gt.Err(npy.OpenArchive("testdata/none.npz")), fs.ErrNotExist)
}

func FuzzArchive(f *testing.F) {
	f.Add(written(f, "stored.npz"))
	f.Add(written(f, "compressed.npz"))
	f.Fuzz(func(t *testing.T, file []byte) {
		a, err := archive(file)
		errs := []error{err}
		for _, name := range a.Names() {
			errs = append(errs, gt.Err(a.Header(name)))
		}
		for _, err := range errs {
			if err != nil && !errors.Is(err, cuda.ErrInvalid) {
				t.Fatalf("%v does not match ErrInvalid", err)
			}
		}
	})
}
