package launch

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/cugo/cugo/internal/base/fault"
)

// Dim3 is a size in three dimensions, in which an axis that is left 0 counts as 1.
type Dim3 struct {
	X, Y, Z int
}

func (d Dim3) String() string {
	a := d.Axes()
	return fmt.Sprintf("%d×%d×%d", a[0], a[1], a[2])
}

// Axes returns the three extents, with 1 in place of 0.
func (d Dim3) Axes() [3]int { return [3]int{cmp.Or(d.X, 1), cmp.Or(d.Y, 1), cmp.Or(d.Z, 1)} }

func (d Dim3) within(most *[3]int) bool {
	return uint(d.X) <= uint(most[0]) && uint(d.Y) <= uint(most[1]) && uint(d.Z) <= uint(most[2])
}

// raw returns the axes of a size that is within the device's range.
func (d Dim3) raw() (x, y, z uint32) {
	return max(uint32(d.X), 1), max(uint32(d.Y), 1), max(uint32(d.Z), 1)
}

// A Config is the shape and the attributes of a launch. It has the fields of
// cuda.LaunchConfig, which documents them.
type Config struct {
	Grid, Block  Dim3
	SharedBytes  int
	Cluster      Dim3
	Cooperative  bool
	Programmatic bool

	literalZero bool
}

// ConfigOf returns a *cuda.LaunchConfig as a *Config. Go would convert one to the other but for
// the unexported field, so a test of package cuda holds the two layouts together.
func ConfigOf[LaunchConfig comparable](cfg *LaunchConfig) *Config {
	return (*Config)(unsafe.Pointer(cfg))
}

// checkZeros reports whether a configuration whose Grid.X or Block.X is 0 launches nothing.
func (cfg *Config) checkZeros() (empty bool, err error) {
	switch {
	case cfg.literalZero && cfg.Grid.X == 0:
		return true, nil
	case cfg.literalZero && cfg.Block.X == 0:
		return false, fault.Invalidf("the blocks have 0 threads")
	case cfg.Grid.X == 0 && *cfg != Config{}:
		return false, fault.Invalidf("the grid's X is 0: write 1 for one block, or use cuda.Blocks, Linear or Cover2D, which launch nothing for a size of 0")
	}
	return false, nil
}
