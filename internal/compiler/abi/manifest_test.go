package abi

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var floats = &Type{Kind: Slice, Name: "[]float32", Size: 24, Elem: &Type{Kind: "float32", Name: "float32", Size: 4}}

func TestAManifestSurvivesItsComment(t *testing.T) {
	want := &Manifest{
		Kernels: []Kernel{
			{Symbol: "a", Name: "größe[𝛼]", Params: []Param{{Name: "x", Type: floats, Writes: []int{0}}}, Block: [3]int{32, 8, 1}, Panics: true},
			{Symbol: "b", Name: "b", Guard: &Guard{Inputs: []Input{{Source: Argument, Offset: 8, Size: 4, Unsigned: true}}, Steps: []Step{{Number, math.MinInt64}}}},
		},
		Sites: []Site{{Text: "two\nlines\x00\x7f", Stack: []Frame{{"f", "a b.go", 3}}}, {Text: "{x}", Numbers: true, Negative: "-"}},
	}
	comment := want.Comment()
	if slices.ContainsFunc(comment, func(c byte) bool { return c >= 0x7f || c < ' ' && c != '\n' }) {
		t.Errorf("the comment is not printable ASCII: %q", comment)
	}
	ptx := slices.Concat([]byte("// a comment\n.version 8.4\n"), comment, []byte(".entry a() {}"))
	for _, text := range [][]byte{ptx, bytes.ReplaceAll(ptx, []byte("\n"), []byte("\r\n"))} {
		if got, err := Read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("read %+v, %v", got, err)
		}
	}
}

func TestReadingOtherText(t *testing.T) {
	if m, err := Read([]byte(".version 8.4\n// cugo:other\n")); m != nil || err != nil {
		t.Errorf("PTX without a manifest gives %v, %v", m, err)
	}
	for text, want := range map[string]string{marker + "0 {}": "another release", marker + version: "damaged", marker + version + ` {"Sites":3}`: "damaged"} {
		if _, err := Read([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestBuffersAreFoundInArraysAndStructs(t *testing.T) {
	inner := &Type{Kind: Struct, Size: 40, Fields: []Field{{Type: floats.Elem}, {Offset: 8, Type: floats}, {Offset: 32, Type: &Type{Kind: Pointer, Size: 8}}}}
	if got := (&Type{Kind: Array, Len: 2, Elem: inner}).Buffers(); !slices.Equal(got, []int{8, 32, 48, 72}) {
		t.Errorf("got %d", got)
	}
	if got := (&Type{Kind: Array, Len: math.MaxInt, Elem: floats.Elem}).Buffers(); got != nil {
		t.Errorf("an array of numbers has %d", got)
	}
}
