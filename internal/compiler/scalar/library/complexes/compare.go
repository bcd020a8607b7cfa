package complexes

import "github.com/cugo/cugo/internal/compiler/scalar/library/floats"

// Isnan reports whether either part is NaN.
//
//cugo:elementwise
func Isnan(z complex128) bool { return floats.Isnan(real(z)) || floats.Isnan(imag(z)) }

// Isinf reports whether either part is infinite.
//
//cugo:elementwise
func Isinf(z complex128) bool { return floats.Isinf(real(z)) || floats.Isinf(imag(z)) }

// Isfinite reports whether both parts are finite.
//
//cugo:elementwise
func Isfinite(z complex128) bool { return floats.Isfinite(real(z)) && floats.Isfinite(imag(z)) }

// Equal reports whether z == w.
//
//cugo:elementwise
func Equal(z, w complex128) bool { return z == w }

// NotEqual reports whether z != w.
//
//cugo:elementwise
func NotEqual(z, w complex128) bool { return z != w }

// Less orders by the real parts, and then by the imaginary ones. It is false if any is NaN.
//
//cugo:elementwise
func Less(z, w complex128) bool {
	return real(z) < real(w) && !floats.Isnan(imag(z)) && !floats.Isnan(imag(w)) || real(z) == real(w) && imag(z) < imag(w)
}

// LessEqual is [Less] or [Equal].
//
//cugo:elementwise
func LessEqual(z, w complex128) bool { return Less(z, w) || z == w }

// Greater is [Less] the other way round.
//
//cugo:elementwise
func Greater(z, w complex128) bool { return Less(w, z) }

// GreaterEqual is [LessEqual] the other way round.
//
//cugo:elementwise
func GreaterEqual(z, w complex128) bool { return LessEqual(w, z) }

// Maximum returns the first that has a NaN, or else the greater by [Less].
//
//cugo:elementwise
func Maximum(z, w complex128) complex128 {
	if Isnan(z) || LessEqual(w, z) {
		return z
	}
	return w
}

// Minimum returns the first that has a NaN, or else the lesser by [Less].
//
//cugo:elementwise
func Minimum(z, w complex128) complex128 {
	if Isnan(z) || LessEqual(z, w) {
		return z
	}
	return w
}

// Clip returns the number from low to high, by [Less], that is nearest to z.
//
//cugo:elementwise
func Clip(z, low, high complex128) complex128 { return Minimum(Maximum(z, low), high) }
