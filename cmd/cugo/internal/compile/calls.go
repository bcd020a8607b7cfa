package compile

import (
	"fmt"
	"regexp"
)

var callNumber = regexp.MustCompile(`(// callseq |\bprototype_)(\d+)( : \.callprototype|[,;]|\n)`)

// renumberCalls makes the calls count from 0. NVRTC counts on from whatever its thread has compiled before.
func renumberCalls(ptx []byte) []byte {
	numbers := map[string]int{}
	return callNumber.ReplaceAllFunc(ptx, func(text []byte) []byte {
		m := callNumber.FindSubmatch(text)
		n, seen := numbers[string(m[2])]
		if !seen {
			if string(m[1]) == "prototype_" {
				return text // A call's comment comes first, so this is a name of the user's.
			}
			n = len(numbers)
			numbers[string(m[2])] = n
		}
		return fmt.Appendf(nil, "%s%d%s", m[1], n, m[3])
	})
}
