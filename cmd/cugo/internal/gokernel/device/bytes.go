package device

// Go has assembly for these on every system.

// IndexByte returns the index of the first c, or -1.
//
//cugo:replaces internal/bytealg.IndexByte
func IndexByte(s []byte, c byte) int { return index(s, c) }

// IndexByteString is [IndexByte] for a string.
//
//cugo:replaces internal/bytealg.IndexByteString
func IndexByteString(s string, c byte) int { return index(s, c) }

func index[S string | []byte](s S, c byte) int {
	for i := range len(s) {
		if s[i] == c {
			return i
		}
	}
	return -1
}

// CompareBytes returns -1, 0 or 1 as a is to b.
//
//cugo:replaces internal/bytealg.Compare
func CompareBytes(a, b []byte) int { return compare(a, b) }

// CompareStrings is [CompareBytes] for strings. It also serves for their operators.
//
//cugo:replaces internal/bytealg.CompareString
func CompareStrings(a, b string) int { return compare(a, b) }

// EqualBytes spares the conversion to strings, which Go's own compiler leaves out.
//
//cugo:replaces bytes.Equal
func EqualBytes(a, b []byte) bool { return len(a) == len(b) && compare(a, b) == 0 }

func compare[S string | []byte](a, b S) int {
	difference := len(a) - len(b)
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			difference = int(a[i]) - int(b[i])
			break
		}
	}
	return max(-1, min(difference, 1))
}
