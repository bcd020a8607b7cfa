package safetensors

import (
	"io"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// A source is the data of one file, after its header.
type source interface {
	// section returns a reader of the bytes [start, end), and whether they are known to be there.
	section(start, end int64) (r io.Reader, whole bool, err error)
}

// random is a source whose size has been checked.
type random struct{ data io.ReaderAt }

func (r random) section(start, end int64) (io.Reader, bool, error) {
	return io.NewSectionReader(r.data, start, end-start), true, nil
}

// sequential is a source that only goes forward.
type sequential struct {
	r      io.Reader
	offset int64
}

func (s *sequential) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.offset += int64(n)
	return n, err
}

func (s *sequential) section(start, end int64) (io.Reader, bool, error) {
	if start < s.offset && start < end {
		return nil, false, fault.Invalidf("the reader has passed it: read a sequential file in the order of its Names")
	}
	_, err := io.CopyN(io.Discard, s, max(start-s.offset, 0))
	if rawio.Ended(err) {
		err = rawio.Truncatedf("it ends %d bytes before this tensor", start-s.offset)
	}
	return io.LimitReader(s, end-start), false, err
}
