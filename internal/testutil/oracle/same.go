package oracle

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
)

// Same returns an error that names the first few places where the device's values are not Go's.
//
// Floats must have the same bits, unless both are NaN. A struct field with a tag such as
// `ulps:"2"` may be off by that many units in the last place; for a complex number, those are
// units of its larger part.
func Same[T any](got, want []T) error {
	if len(got) != len(want) {
		return fmt.Errorf("%d elements, want %d", len(got), len(want))
	}
	var errs []error
	for i := 0; i < len(got) && len(errs) < 8; i++ {
		for _, d := range differences(reflect.ValueOf(got[i]), reflect.ValueOf(want[i]), 0) {
			errs = append(errs, fmt.Errorf("%T: [%d]%s", got, i, d))
		}
	}
	return errors.Join(errs[:min(len(errs), 8)]...)
}

func differences(got, want reflect.Value, ulps float64) (found []string) {
	same := true
	switch got.Kind() {
	case reflect.Array:
		for i := range got.Len() {
			for _, d := range differences(got.Index(i), want.Index(i), ulps) {
				found = append(found, fmt.Sprintf("[%d]%s", i, d))
			}
		}
	case reflect.Struct:
		for i := range got.NumField() {
			field := got.Type().Field(i)
			ulps, _ := strconv.ParseFloat(field.Tag.Get("ulps"), 64) // No tag gives 0.
			for _, d := range differences(got.Field(i), want.Field(i), ulps) {
				found = append(found, "."+field.Name+d)
			}
		}
	case reflect.Float32, reflect.Float64:
		same = near(got.Float(), want.Float(), ulps*unit(want.Float(), got.Type().Bits()))
	case reflect.Complex64, reflect.Complex128:
		g, w := got.Complex(), want.Complex()
		slack := ulps * max(unit(real(w), got.Type().Bits()/2), unit(imag(w), got.Type().Bits()/2))
		same = near(real(g), real(w), slack) && near(imag(g), imag(w), slack)
	default:
		same = got.Equal(want)
	}
	if !same {
		found = append(found, fmt.Sprintf(" is %#v, and Go gives %#v", got, want))
	}
	return found
}

func near(got, want, slack float64) bool {
	return math.Float64bits(got) == math.Float64bits(want) || math.IsNaN(got) && math.IsNaN(want) ||
		got != want && math.Abs(got-want) <= slack
}

// unit returns the value of the last place of x, in a float of that many bits.
func unit(x float64, bits int) float64 {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return 0
	case bits == 32:
		return max(math.Abs(x)*0x1p-23, math.SmallestNonzeroFloat32)
	}
	return max(math.Abs(x)*0x1p-52, math.SmallestNonzeroFloat64)
}
