package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// A file starts with the magic, two bytes of version and the length of the header.
const (
	magic     = "\x93NUMPY"
	maxHeader = 1 << 20 // NumPy's own limit is 10,000 bytes.
	alignment = 64      // of the elements that we write
)

// A Header describes the array in a .npy file.
type Header struct {
	Type      Type
	Shape     []int // empty for a scalar
	Fortran   bool  // whether the elements are in column-major order
	BigEndian bool
}

// ReadHeader reads the header of the next array of r, and leaves r at the array's first element, for
// [ReadData]. It needs no device. If r has no bytes left, the error matches [io.EOF].
func ReadHeader(r io.Reader) (Header, error) {
	h, err := readHeader(r)
	return h, fault.Wrap("npy.ReadHeader", err)
}

func readHeader(r io.Reader) (Header, error) {
	if r == nil {
		return Header{}, fault.Unset("reader")
	}
	width, err := readVersion(r)
	if err != nil {
		return Header{}, err
	}
	field, err := rawio.ReadHeader(r, width)
	if err != nil {
		return Header{}, err
	}
	length := binary.LittleEndian.Uint32(append(field, 0, 0))
	if length > maxHeader {
		return Header{}, fault.Invalidf("its header claims %d bytes, and the most is %d", length, maxHeader)
	}
	text, err := rawio.ReadHeader(r, int64(length))
	if err != nil {
		return Header{}, err
	}
	return parseHeader(string(text))
}

// readVersion reads the magic and the version, and returns the width of the header's length.
func readVersion(r io.Reader) (width int64, err error) {
	start, err := rawio.ReadHeader(r, int64(len(magic))+2)
	switch {
	case len(start) == 0 && rawio.Ended(err):
		return 0, fault.Errorf(io.EOF, "%w", fault.Invalidf("the file is empty, or has no more arrays"))
	case !strings.HasPrefix(magic, string(start[:min(len(start), len(magic))])):
		return 0, rawio.Foreign(".npy", start)
	case err != nil:
		return 0, err
	}
	switch major, minor := start[len(magic)], start[len(magic)+1]; {
	case major < 1 || major > 3 || minor != 0:
		return 0, fault.Invalidf("it has version %d.%d of the format, and only 1.0, 2.0 and 3.0 are known", major, minor)
	case major == 1:
		return 2, nil
	}
	return 4, nil
}

// size returns the bytes of the elements, for a known type and a checked shape.
func (h Header) size() int64 {
	e, _ := find(func(e element) bool { return e.name == h.Type })
	n := int64(e.typ.Size)
	for _, extent := range h.Shape {
		n *= int64(extent)
	}
	return n
}

// encodeHeader returns all that comes before the elements. Version 1.0 has room for any shape.
func encodeHeader(e element, shape []int) []byte {
	order, tuple := '<', strided.Format(shape)
	if e.typ.Size == 1 {
		order = '|'
	}
	if len(shape) == 1 {
		tuple = fmt.Sprintf("(%d,)", shape[0])
	}
	text := fmt.Sprintf("{'descr': '%c%s', 'fortran_order': False, 'shape': %s, }", order, e.code, tuple)
	if len(shape) > 0 { // NumPy leaves room for the first extent to grow in place.
		const mostDigits = 21
		text += strings.Repeat(" ", mostDigits-len(strconv.Itoa(shape[0])))
	}
	const start = magic + "\x01\x00"
	text += strings.Repeat(" ", alignment-(len(start)+2+len(text)+1)%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(text))), text...)
}
