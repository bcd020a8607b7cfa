package fusion

// Prepare does the host's work for an evaluation, up to the lookup of its kernels, and returns the size of their keys and arguments.
func Prepare(a Assignment) (size int) {
	p := planFor([]Assignment{a}, false)
	defer p.release()
	at := make(addresses, len(p.buffers))
	var key [512]byte
	var words [128]uint64
	for _, s := range p.steps {
		v := s.kernel.settle(at)
		size += len(s.kernel.appendKey(key[:0], v)) + len(s.kernel.appendWords(words[:0], v, at))
	}
	return size
}
