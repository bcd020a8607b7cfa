package debuginfo

import (
	"encoding/binary"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// These read PTX by its lines, so that they work with instructions of any version.

var entry = regexp.MustCompile(`(?m)^(?:\.\w+ )*\.entry ([\w$]+)`)

// Entries returns the symbols of the kernels in some PTX, sorted.
func Entries(ptx []byte) []string {
	symbols := map[string]bool{}
	for _, m := range entry.FindAllSubmatch(ptx, -1) {
		symbols[string(m[1])] = true
	}
	return slices.Sorted(maps.Keys(symbols))
}

var fileLine = regexp.MustCompile(`(?m)^\s*\.file\s+(\d+)\s+"(.*)"`)

// sourceFiles returns the files that the debugging information names by number.
func sourceFiles(ptx string) map[int64]string {
	files := map[int64]string{}
	for _, m := range fileLine.FindAllStringSubmatch(ptx, -1) {
		n, _ := strconv.ParseInt(m[1], 10, 64)
		files[n] = m[2]
	}
	return files
}

// section assembles one of DWARF's sections. A label in it, which stands for an
// address or for the start of another section, becomes 0.
func section(ptx, name string) (data []byte) {
	start := regexp.MustCompile(`\.section\s+\.debug_` + name + `\s*\{`).FindStringIndex(ptx)
	if start == nil {
		return nil
	}
	body, _, _ := strings.Cut(ptx[start[1]:], "}")
	sizes := map[string]int{".b8": 1, ".b16": 2, ".b32": 4, ".b64": 8}
	for line := range strings.Lines(body) {
		directive, values, _ := strings.Cut(strings.TrimSpace(line), " ")
		for value := range strings.SplitSeq(values, ",") {
			n, _ := strconv.ParseInt(strings.TrimSpace(value), 0, 64)
			data = binary.LittleEndian.AppendUint64(data, uint64(n))[:len(data)+sizes[directive]]
		}
	}
	return data
}
