package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// A file is the length of its header, the header in JSON, and the data.
const (
	lengthBytes = 8
	maxHeader   = 100_000_000 // as the format says
	metadataKey = "__metadata__"
)

// A record is a tensor as a header has it.
type record struct {
	name    string
	Type    Type    `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"` // of its first byte and past its last, from the start of the data
}

func (r record) info() Info { return Info{r.Type, slices.Clone(r.Shape)} }

// A header is checked: its records are in the order of their data, which they cover without gaps.
type header struct {
	records  []record
	metadata map[string]string
	start    int64 // of the data in the file
	size     int64 // of the data
}

func readHeader(r io.Reader) (*header, error) {
	field, err := rawio.ReadHeader(r, lengthBytes)
	if err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(field)
	if length > maxHeader {
		return nil, fmt.Errorf("%w (as the length of a header, that is %d bytes, and the most is %d)", rawio.Foreign("safetensors", field), length, maxHeader)
	}
	text, err := rawio.ReadHeader(r, int64(length))
	if err != nil {
		return nil, err
	}
	h := &header{start: lengthBytes + int64(length)}
	if err := eachMember(text, h.add); err != nil {
		return nil, fault.Invalidf("its header: %w", err)
	}
	return h, h.arrange()
}

// eachMember calls f to decode the value of each member of a JSON object. Unlike decoding
// into a map, it refuses a name that repeats, which two readers might resolve differently.
func eachMember(text []byte, f func(name string, value *json.Decoder) error) error {
	if !utf8.Valid(text) {
		return errors.New("it is not UTF-8")
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	d, seen := json.NewDecoder(bytes.NewReader(text)), map[string]bool{}
	if opening, _ := d.Token(); opening != json.Delim('{') { // No token of valid JSON fails.
		return errors.New("it is not a JSON object")
	}
	for d.More() {
		token, _ := d.Token()
		name, _ := token.(string)
		if seen[name] {
			return fmt.Errorf("it has the name %.200q twice", name)
		}
		seen[name] = true
		if err := f(name, d); err != nil {
			return fmt.Errorf("%.200q: %w", name, err)
		}
	}
	return nil
}

func (h *header) add(name string, value *json.Decoder) error {
	if name == metadataKey {
		return value.Decode(&h.metadata)
	}
	r := record{name: name}
	if err := value.Decode(&r); err != nil {
		return err
	}
	h.records = append(h.records, r)
	return r.check()
}

func (r record) check() error {
	switch {
	case r.Type == "" || r.Shape == nil || r.Offsets == nil:
		return errors.New("it lacks dtype, shape or data_offsets")
	case len(r.Offsets) != 2 || r.Offsets[0] < 0 || r.Offsets[1] < r.Offsets[0]:
		return errors.New("its data_offsets are not a start and an end")
	}
	if err := strided.CheckShape(r.Shape); err != nil {
		return err
	}
	if have := r.Offsets[1] - r.Offsets[0]; types[r.Type] != nil && have != r.info().size() {
		return fmt.Errorf("%s with the shape %s takes %d bytes, and its data_offsets span %d", r.Type, strided.Format(r.Shape), r.info().size(), have)
	}
	return nil
}

// arrange sorts the records, and checks that each starts where the last has ended.
func (h *header) arrange() error {
	slices.SortFunc(h.records, func(a, b record) int {
		return cmp.Or(slices.Compare(a.Offsets, b.Offsets), cmp.Compare(a.name, b.name))
	})
	for i, r := range h.records {
		switch start := r.Offsets[0]; {
		case start < h.size:
			return fault.Invalidf("the tensors %.200q and %.200q overlap", h.records[i-1].name, r.name)
		case start > h.size:
			return fault.Invalidf("the %d bytes before the tensor %.200q belong to none", start-h.size, r.name)
		}
		h.size = r.Offsets[1]
	}
	return nil
}

// fits checks the header against the size of its file.
func (h *header) fits(size int64) error {
	switch have := size - h.start; {
	case have < h.size:
		return rawio.Truncatedf("its tensors take %d bytes, and only %d are there", h.size, have)
	case have > h.size:
		return fault.Invalidf("it has %d bytes after its last tensor", have-h.size)
	}
	return nil
}

// encodeHeader returns all that comes before the data of some entries, which then starts at a multiple of 8.
func encodeHeader(entries []Entry, metadata map[string]string) ([]byte, error) {
	members := map[string]any{}
	if len(metadata) > 0 {
		members[metadataKey] = metadata
	}
	var offset int64
	for _, e := range entries {
		end := offset + e.info.size()
		members[e.name] = record{Type: e.info.Type, Shape: append([]int{}, e.info.Shape...), Offsets: []int64{offset, end}}
		offset = end
	}
	text, err := json.Marshal(members)
	if err != nil {
		return nil, err
	}
	text = append(text, bytes.Repeat([]byte(" "), -len(text)&7)...)
	if len(text) > maxHeader {
		return nil, fault.Invalidf("the header would have %d bytes, and the most is %d", len(text), maxHeader)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}
