package rawio

import (
	"io"
	"os"

	"github.com/cugo/cugo/internal/base/fault"
)

// Open opens a regular file, and returns its size.
func Open(path string) (*os.File, int64, error) {
	// This comes first because opening a named pipe would block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, 0, fault.Invalidf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close() // The first error is the cause.
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// ReadHeader returns the next n bytes of r, which are part of a file's header. Its
// memory grows as they arrive, since n is only what the file claims.
func ReadHeader(r io.Reader, n int64) ([]byte, error) {
	header, err := io.ReadAll(io.LimitReader(r, n))
	switch {
	case err != nil && !Ended(err):
		return nil, err
	case int64(len(header)) < n:
		return header, Truncatedf("it ends within its header")
	}
	return header, nil
}
