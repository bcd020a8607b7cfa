package vm

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var conversion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%([-+ #0]*)(\*|\d{0,6})(\.\*|\.\d{0,6})?(hh|h|ll|l|z|t|j|)([diuoxXcspfFeEgGaA%])`)
})

// printf writes to standard output at once, and returns the number of arguments.
func printf(w *warp, lane int, args []uint64) uint64 {
	if args[0] == 0 {
		return ^uint64(0)
	}
	offset, count := 0, uint64(0)
	next := func(size int) uint64 {
		offset, count = alignUp(offset, size)+size, count+1
		return w.read(lane, args[1]+uint64(offset-size), size)
	}
	number := func(text string) int {
		if text == "*" {
			return min(max(int(int32(next(4))), -1e6), 1e6)
		}
		n, _ := strconv.Atoi(text)
		return n
	}
	text := conversion().ReplaceAllStringFunc(w.text(lane, args[0], -1), func(match string) string {
		parts := conversion().FindStringSubmatch(match)
		c := cSpec{flags: parts[1], width: number(parts[2]), precision: -1, verb: parts[5][0]}
		if parts[3] != "" {
			c.precision = max(number(parts[3][1:]), -1)
		}
		switch c.verb {
		case '%':
			return "%"
		case 'c':
			return c.pad("", string([]byte{byte(next(4))}), false)
		case 's':
			if addr := next(8); addr != 0 {
				return c.pad("", w.text(lane, addr, c.precision), false)
			}
			return c.pad("", "(null)", false)
		case 'p':
			if addr := next(8); addr != 0 {
				return c.pad("0x", strconv.FormatUint(addr, 16), false)
			}
			return c.pad("", "(nil)", false)
		case 'd', 'i', 'u', 'o', 'x', 'X':
			bits := cmp.Or(map[string]int{"hh": 8, "h": 16, "": 32}[parts[4]], 64)
			return c.integer(next(max(bits/8, 4)), bits)
		}
		return c.float(math.Float64frombits(next(8)))
	})
	_, _ = os.Stdout.WriteString(text)
	return count
}

// A cSpec is one conversion of C's printf, which differs from Go's in details.
type cSpec struct {
	flags            string
	width, precision int // The precision is -1 if there is none.
	verb             byte
}

func (c cSpec) has(flag string) bool { return strings.Contains(c.flags, flag) }

func (c cSpec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has("+"):
		return "+"
	case c.has(" "):
		return " "
	}
	return ""
}

func (c cSpec) pad(prefix, body string, zerosAllowed bool) string {
	if c.verb < 'a' {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	switch n := max(max(c.width, -c.width)-len(prefix)-len(body), 0); {
	case c.has("-") || c.width < 0:
		return prefix + body + strings.Repeat(" ", n)
	case c.has("0") && zerosAllowed:
		return prefix + strings.Repeat("0", n) + body
	default:
		return strings.Repeat(" ", n) + prefix + body
	}
}

func (c cSpec) integer(x uint64, bits int) string {
	prefix, base := "", 10
	switch x = low(x, bits); c.verb {
	case 'd', 'i':
		negative := x>>(bits-1) != 0
		prefix, x = c.sign(negative), choose(negative, -signExtend(x, bits), x)
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; c.has("#") && x != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(x, base)
	if c.precision >= 0 {
		digits = strings.TrimPrefix(digits, "0")
		digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	}
	if base == 8 && c.has("#") && !strings.HasPrefix(digits, "0") {
		prefix = "0"
	}
	return c.pad(prefix, digits, c.precision < 0)
}

func (c cSpec) float(x float64) string {
	sign, verb := c.sign(math.Signbit(x)), c.verb|0x20
	switch x = math.Abs(x); {
	case math.IsNaN(x):
		return c.pad(sign, "nan", false)
	case math.IsInf(x, 0):
		return c.pad(sign, "inf", false)
	case verb == 'a':
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', c.precision, 64), "p")
		n, _ := strconv.Atoi(exponent)
		return c.pad(sign+"0x", fmt.Sprintf("%sp%+d", digits[2:], n), true)
	case c.precision < 0:
		c.precision = 6
	}
	format := "%.*"
	if c.has("#") {
		format = "%#.*"
	}
	return c.pad(sign, fmt.Sprintf(format+string(verb), c.precision, x), true)
}
