// Package emit writes optimised kernels as PTX.
package emit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// A Module is PTX in the making. Its own names have a $, which no kernel's symbol starts with
// or, but for a fast entry's, contains.
type Module struct {
	capability int
	sites      []abi.Site
	siteIDs    map[string]int
	files      []string
	tables     map[*ir.Symbol]string
	declared   map[string]bool

	declarations, entries bytes.Buffer
}

// NewModule returns a module for GPUs of a compute capability, such as 75, and later ones.
func NewModule(capability int) *Module {
	return &Module{capability: capability, siteIDs: map[string]int{}, tables: map[*ir.Symbol]string{}, declared: map[string]bool{}}
}

// PTX returns the whole text, with a manifest of the kernels.
func (m *Module) PTX(kernels []abi.Kernel) []byte {
	// 8.4 is the version of the oldest driver that cugo supports. Later GPUs came with later ones.
	version := "8.4"
	if m.capability >= 100 {
		version = "8.8"
	}
	text := fmt.Appendf(nil, ".version %s\n.target sm_%d\n.address_size 64\n\n", version, m.capability)
	text = append(text, (&abi.Manifest{Kernels: kernels, Sites: m.sites}).Comment()...)
	for i, name := range m.files {
		text = fmt.Appendf(text, ".file %d \"%s\"\n", i+1, strings.Map(plainCharacter, name))
	}
	return slices.Concat(text, m.declarations.Bytes(), m.entries.Bytes())
}

func plainCharacter(r rune) rune {
	if r < ' ' || r > '~' || r == '"' || r == '\\' {
		return '_'
	}
	return r
}

func (m *Module) declare(line string) {
	if !m.declared[line] {
		m.declared[line] = true
		m.declarations.WriteString(line + "\n")
	}
}

func (m *Module) file(name string) int {
	if !slices.Contains(m.files, name) {
		m.files = append(m.files, name)
	}
	return slices.Index(m.files, name) + 1
}

// site returns the index of a site in the manifest.
func (m *Module) site(s *ir.Site) int {
	site := s.Site
	for p := s.Pos; p != nil; p = p.Caller {
		site.Stack = append(site.Stack, abi.Frame{Func: p.Func, File: p.File, Line: p.Line})
	}
	key := fmt.Sprintf("%#v", site)
	if _, ok := m.siteIDs[key]; !ok {
		m.siteIDs[key], m.sites = len(m.sites), append(m.sites, site)
	}
	return m.siteIDs[key]
}

// table declares a table, after those that it points to, and returns its name. It returns ""
// for one that leads back to itself, which PTX cannot express.
func (m *Module) table(s *ir.Symbol) string {
	if name, ok := m.tables[s]; ok {
		return name
	}
	m.tables[s] = ""
	name := fmt.Sprint("table$", len(m.tables))
	data := append(slices.Clone(s.Data), make([]byte, 8)...)
	words := make([]string, max(1, (len(s.Data)+7)/8))
	for i := range words {
		words[i] = "0x" + strconv.FormatUint(binary.LittleEndian.Uint64(data[8*i:]), 16)
	}
	for _, offset := range slices.Sorted(maps.Keys(s.Links)) {
		target := m.table(s.Links[offset].Symbol)
		if target == "" {
			return ""
		}
		words[offset/8] = fmt.Sprintf("generic(%s)+%d", target, s.Links[offset].Offset)
	}
	fmt.Fprintf(&m.declarations, ".global .align %d .u64 %s[%d] = {", max(8, s.Align), name, len(words))
	separator := ""
	for line := range slices.Chunk(words, 8) {
		m.declarations.WriteString(separator + "\n\t" + strings.Join(line, ", "))
		separator = ","
	}
	m.declarations.WriteString("};\n")
	m.tables[s] = name
	return name
}
