package nccl

import (
	"bytes"
	"encoding/hex"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/sys/libnccl"
)

// An ID is where the ranks of one communicator meet. Its bytes are those of
// ncclUniqueId, so they also serve programs in other languages.
type ID struct {
	raw libnccl.UniqueId
}

// NewID returns an ID for one communicator, by ncclGetUniqueId. It has an address
// of this process, which must live until every rank has joined.
func NewID() (id ID, err error) {
	err = explained(libnccl.GetUniqueId(&id.raw))
	return id, fault.Wrap("nccl.NewID", err)
}

// String returns the ID in hexadecimal.
func (id ID) String() string { return hex.EncodeToString(id.raw.Internal[:]) }

// MarshalText returns the same as String.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText is the inverse of MarshalText. It allows space around the text.
func (id *ID) UnmarshalText(text []byte) error {
	data, err := hex.AppendDecode(nil, bytes.TrimSpace(text))
	if err != nil {
		return fault.Wrap("nccl.ID.UnmarshalText", fault.Invalidf("%w", err))
	}
	return fault.Wrap("nccl.ID.UnmarshalText", id.UnmarshalBinary(data))
}

// MarshalBinary returns the ID's 128 bytes.
func (id ID) MarshalBinary() ([]byte, error) { return id.raw.Internal[:], nil }

// UnmarshalBinary is the inverse of MarshalBinary.
func (id *ID) UnmarshalBinary(data []byte) error {
	const name = "nccl.ID.UnmarshalBinary"
	switch {
	case id == nil:
		return fault.Wrap(name, fault.Unset("ID"))
	case len(data) != len(id.raw.Internal):
		return fault.Wrap(name, fault.Invalidf("an ID has %d bytes, not %d", len(id.raw.Internal), len(data)))
	}
	copy(id.raw.Internal[:], data)
	return nil
}
