package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/half"
)

// An element is a type as NumPy writes it, such as f4.
type element struct {
	kind byte
	size int
}

// parseElement returns the zero element for a type that cannot be contracted.
func parseElement(name string) element {
	if !slices.Contains(strings.Fields("f2 f4 f8 c8 c16 i1 i2 i4 i8 u1 u2 u4 u8 b1"), name) {
		return element{}
	}
	size, _ := strconv.Atoi(name[1:])
	return element{name[0], size}
}

// common returns the type in which arrays are contracted.
func common(arrays []*array) element {
	part, isComplex := 2, false
	for _, a := range arrays {
		switch a.kind {
		case 'c':
			part, isComplex = max(part, a.size/2), true
		case 'f':
			part = max(part, a.size)
		default:
			part = 8
		}
	}
	if isComplex {
		return element{'c', 2 * part}
	}
	return element{'f', part}
}

// elements returns an array's data as T, which is the type elem.
func elements[T einsum.Element](a *array, elem element) ([]T, error) {
	data := make([]T, len(a.data)/a.size)
	if a.element == elem {
		_, err := binary.Decode(a.data, a.order, data)
		return data, err
	}
	for i := range data {
		z, err := a.at(i)
		if err != nil {
			return nil, err
		}
		switch p := any(&data[i]).(type) {
		case *float32:
			*p = float32(real(z))
		case *float64:
			*p = real(z)
		case *complex64:
			*p = complex64(z)
		case *complex128:
			*p = z
		}
	}
	return data, nil
}

// at returns an element of any type but the widest.
func (a *array) at(i int) (complex128, error) {
	raw := a.data[i*a.size:]
	var bits uint64
	switch {
	case a.kind == 'c':
		return complex128(complex(math.Float32frombits(a.order.Uint32(raw)), math.Float32frombits(a.order.Uint32(raw[4:])))), nil
	case a.size == 1:
		bits = uint64(raw[0])
	case a.size == 2:
		bits = uint64(a.order.Uint16(raw))
	case a.size == 4:
		bits = uint64(a.order.Uint32(raw))
	default:
		bits = a.order.Uint64(raw)
	}
	switch a.element {
	case element{'f', 2}:
		return complex(float64(half.Float16{Bits: uint16(bits)}.Float32()), 0), nil
	case element{'f', 4}:
		return complex(float64(math.Float32frombits(uint32(bits))), 0), nil
	case element{'f', 8}:
		return complex(math.Float64frombits(bits), 0), nil
	}
	sign := 1.0
	if signed := int64(bits) << (64 - 8*a.size) >> (64 - 8*a.size); a.kind == 'i' && signed < 0 {
		sign, bits = -1, uint64(-signed)
	}
	if bits > 1<<53 {
		return 0, fmt.Errorf("element %d is an integer beyond 2⁵³, which a float64 may not hold", i)
	}
	return complex(sign*float64(bits), 0), nil
}
