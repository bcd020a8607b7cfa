package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// A .npy file is this, a version, the header's length, the header and the elements.
const magic = "\x93NUMPY"

// An array is a file's contents.
type array struct {
	element
	order   binary.ByteOrder
	fortran bool
	shape   []int
	data    []byte
}

func readFile(path string) (*array, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	a, err := parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func parse(file []byte) (*array, error) {
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	switch {
	case bytes.HasPrefix(file, []byte("PK")):
		return nil, errors.New("it is a zip archive, such as a .npz file: unzip it first")
	case !ok:
		return nil, errors.New("it is not a .npy file")
	case len(rest) < 6:
		return nil, errors.New("it ends within its header")
	case rest[0] < 1 || rest[0] > 3:
		return nil, fmt.Errorf("it has the format version %d.%d, and only 1 to 3 are known", rest[0], rest[1])
	}
	length, start := int(binary.LittleEndian.Uint32(rest[2:])), 6
	if rest[0] == 1 {
		length, start = length&0xffff, 4
	}
	if length > len(rest)-start {
		return nil, errors.New("it ends within its header")
	}
	a := &array{data: rest[start+length:]}
	if err := a.parseHeader(string(rest[start : start+length])); err != nil {
		return nil, err
	}
	size := float64(a.size) // It is exact for any size that a file has.
	for _, extent := range a.shape {
		size = min(size*float64(extent), math.MaxInt)
	}
	if size != float64(len(a.data)) {
		return nil, fmt.Errorf("the shape %v takes %.0f bytes, and it has %d after its header", a.shape, size, len(a.data))
	}
	return a, nil
}

// parseHeader reads a Python dictionary, such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
func (a *array) parseHeader(header string) error {
	value := func(key, pattern string) []string {
		return regexp.MustCompile(`['"]` + key + `['"]\s*:\s*` + pattern).FindStringSubmatch(header)
	}
	descr, order, shape := value("descr", `(?:\[|['"]([<>|=]?)(.*?)['"])`), value("fortran_order", `(True|False)`), value("shape", `\((.*?)\)`)
	if descr == nil || order == nil || shape == nil {
		return fmt.Errorf("its header lacks descr, fortran_order or shape: %.200q", strings.TrimSpace(header))
	}
	if a.element, a.order = parseElement(descr[2]), binary.NativeEndian; a.size == 0 {
		return fmt.Errorf("its type, %s, is not a float of up to 64 bits, a complex, an integer or a boolean", cmp.Or(descr[2], "a record"))
	}
	switch a.fortran = order[1] == "True"; descr[1] {
	case "<":
		a.order = binary.LittleEndian
	case ">":
		a.order = binary.BigEndian
	}
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		extent, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // as Python 2 wrote them
		if err != nil || extent < 0 {
			return fmt.Errorf("its shape has the extent %q", field)
		}
		a.shape = append(a.shape, extent)
	}
	return nil
}

// writeFile replaces a file only once the new one is whole.
func writeFile[T any](path string, elem element, shape []int, data []T) error {
	extents := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		extents += ","
	}
	header := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s), }", elem.kind, elem.size, extents)
	header += strings.Repeat(" ", 63-(len(magic)+4+len(header))%64) + "\n" // The elements start at a multiple of 64.
	start := append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header))), header...)
	file, err := binary.Append(start, binary.LittleEndian, data)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a device or a pipe, which must stay one
		return os.WriteFile(path, file, 0o666)
	}
	target, _ := filepath.EvalSymlinks(path) // It is empty for a new file.
	if err := maybe.WriteFile(cmp.Or(target, path), file, 0o666); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
