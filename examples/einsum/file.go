package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/npy"
)

// An array is a file that has been read as far as its elements.
type array struct {
	*os.File
	npy.Header
}

func open(path string) (array, error) {
	file, err := os.Open(path)
	if err != nil {
		return array{}, err
	}
	header, err := npy.ReadHeader(file)
	if err != nil {
		return array{}, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return array{file, header}, nil
}

// common returns the type in which arrays are contracted.
func common(arrays []array) npy.Type {
	bits, isComplex := 16, false
	for _, a := range arrays {
		isComplex = isComplex || a.Type == npy.Complex64 || a.Type == npy.Complex128
		switch a.Type {
		case npy.Float16:
		case npy.Float32, npy.Complex64:
			bits = max(bits, 32)
		default:
			bits = 64
		}
	}
	if isComplex {
		return npy.Type(fmt.Sprint("complex", 2*bits))
	}
	return npy.Type(fmt.Sprint("float", bits))
}

// load returns an array as a tensor of T. s is the stream of a scope, which owns the memory.
func load[T einsum.Element](s *cuda.Stream, a array) (*tensor.Tensor[T], error) {
	return map[npy.Type]func(*cuda.Stream, array) (*tensor.Tensor[T], error){
		npy.Bool: convert[T, bool],
		npy.Int8: convert[T, int8], npy.Int16: convert[T, int16], npy.Int32: convert[T, int32], npy.Int64: convertWide[T, int64],
		npy.Uint8: convert[T, uint8], npy.Uint16: convert[T, uint16], npy.Uint32: convert[T, uint32], npy.Uint64: convertWide[T, uint64],
		npy.Float16: convert[T, half.Float16], npy.Float32: convert[T, float32], npy.Float64: convert[T, float64],
		npy.Complex64: convert[T, complex64], npy.Complex128: convert[T, complex128],
	}[a.Type](s, a)
}

func read[T expr.Element](s *cuda.Stream, a array) (*tensor.Tensor[T], error) {
	t, err := npy.ReadData[T](s, a.File, a.Header)
	if err != nil {
		return nil, err
	}
	if _, err := a.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errors.New("it has more bytes after its array"))
	}
	return t, nil
}

func convert[T einsum.Element, From expr.Element](s *cuda.Stream, a array) (*tensor.Tensor[T], error) {
	t, err := read[From](s, a)
	if err != nil {
		return nil, err
	}
	return expr.Eval(s, expr.Convert[T](t))
}

// convertWide refuses the integers that a float64 may round.
func convertWide[T einsum.Element, From int64 | uint64](s *cuda.Stream, a array) (*tensor.Tensor[T], error) {
	t, err := read[From](s, a)
	if err != nil {
		return nil, err
	}
	size := expr.Convert[uint64](expr.Abs(t))
	beyond, err := expr.Eval(s, expr.Any(expr.Greater(size, expr.Const[uint64](1<<53))))
	if err != nil {
		return nil, err
	}
	if found, err := tensor.Download(s, beyond); err != nil || found[0] {
		return nil, cmp.Or(err, errors.New("it has an integer beyond 2⁵³, which a float64 may not hold"))
	}
	return expr.Eval(s, expr.Convert[T](t))
}

// save replaces a file only once the new one is whole.
func save[T einsum.Element](s *cuda.Stream, path string, t *tensor.Tensor[T]) error {
	var file bytes.Buffer
	if err := npy.Write(s, &file, t); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a device or a pipe, which must stay one
		return os.WriteFile(path, file.Bytes(), 0o666)
	}
	target, _ := filepath.EvalSymlinks(path) // It is empty for a new file.
	if err := maybe.WriteFile(cmp.Or(target, path), file.Bytes(), 0o666); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
