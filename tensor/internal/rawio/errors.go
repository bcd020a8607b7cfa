package rawio

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
)

// Ended reports whether err says that a reader has no more bytes.
func Ended(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// Truncatedf returns an error that matches both [fault.ErrInvalid] and [io.ErrUnexpectedEOF].
func Truncatedf(format string, args ...any) error {
	return fault.Errorf(io.ErrUnexpectedEOF, "%w", fault.Invalidf("the file is truncated: "+format, args...))
}

// Short is the error for an array that lacks some of its bytes.
func Short(shape []int, have, want int64) error {
	return Truncatedf("the shape %s takes %d bytes, and only %d are there", strided.Format(shape), want, have)
}

// Foreign returns the error for a file that is not in a format. Where the file's first eight bytes
// show a common mistake, it says what the file is instead.
func Foreign(format string, start []byte) error {
	for _, kind := range []struct{ prefix, name string }{
		{"PK\x03\x04", "a zip archive, such as a .npz file or PyTorch's pickle"},
		{"\x93NUMPY", "a .npy file"},
		{"version ", "a pointer of Git LFS, whose data has not been fetched"},
		{"<!DOCTYP", "a web page"},
		{"GGUF", "a GGUF file"},
	} {
		if bytes.HasPrefix(start, []byte(kind.prefix)) {
			return fault.Invalidf("it is not a %s file, but %s", format, kind.name)
		}
	}
	return fault.Invalidf("it is not a %s file: it starts with %q", format, start)
}

// Missing is the error for a name that a file lacks. It lists some that the file has: if there are
// any, those that contain the name or end it, since a wrong prefix is the usual cause.
func Missing(what, name string, names []string) error {
	const most = 5
	like := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
		return !strings.Contains(other, name) && !strings.HasSuffix(name, "."+other)
	})
	if len(like) == 0 {
		like = names
	}
	if len(like) == len(names) && len(like) <= most {
		return fault.Invalidf("there is no %s named %q: the file has %q", what, name, names)
	}
	return fault.Invalidf("there is no %s named %q: the file has %d, such as %q", what, name, len(names), like[:min(len(like), most)])
}
