package cublas

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
)

// A FillMode is the part of a matrix that a routine reads or writes. It is always
// of the view that the routine is given: the Lower of a.T() is the Upper of a. It has
// the values of cublasFillMode_t. Only [Lacpy] takes Full.
type FillMode int32

// The parts of a matrix. A triangle includes the diagonal.
const (
	Lower FillMode = iota
	Upper
	Full
)

func (f FillMode) String() string { return option.EnumName(f, "FillMode", "Lower", "Upper", "Full") }

// ParseFillMode takes BLAS's L, l, U and u, and what [FillMode.String] returns.
func ParseFillMode(text string) (FillMode, error) {
	switch text {
	case "L", "l", "Lower":
		return Lower, nil
	case "U", "u", "Upper":
		return Upper, nil
	case "Full":
		return Full, nil
	}
	return 0, fault.Wrap("cublas.ParseFillMode", fault.Invalidf("%q is not L, l, U, u, Lower, Upper or Full", text))
}

func (f FillMode) transposed() FillMode {
	if f == Lower || f == Upper {
		return Upper - f
	}
	return f
}

func (f FillMode) checkTriangle() error {
	if f != Lower && f != Upper {
		return fault.Invalidf("the fill mode must be Lower or Upper, not %s", f)
	}
	return nil
}

// A Side says where the special matrix of a product stands.
type Side int32

// The sides.
const (
	Left Side = iota
	Right
)

func (s Side) String() string { return option.EnumName(s, "Side", "Left", "Right") }

func (s Side) check() error {
	if s != Left && s != Right {
		return fault.Invalidf("the side must be Left or Right, not %s", s)
	}
	return nil
}

// A Diag says whether a triangular matrix's diagonal is read, or taken to be ones.
type Diag int32

// The kinds of diagonal.
const (
	NonUnit Diag = iota
	Unit
)

func (d Diag) String() string { return option.EnumName(d, "Diag", "NonUnit", "Unit") }

func (d Diag) check() error {
	if d != NonUnit && d != Unit {
		return fault.Invalidf("the diagonal must be NonUnit or Unit, not %s", d)
	}
	return nil
}
