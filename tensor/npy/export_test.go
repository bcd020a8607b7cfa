package npy

// EncodeHeader returns the header that Write would give an array like h's.
func EncodeHeader(h Header) []byte {
	e, _ := find(func(e element) bool { return e.name == h.Type })
	return encodeHeader(e, h.Shape)
}
