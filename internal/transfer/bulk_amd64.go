package transfer

// bulkBlock is four pages, which are read side by side.
const bulkBlock = 16 << 10

// bulkCopy is copy for more data than the caches hold. Its stores pass them by, which
// makes it faster by half.
func bulkCopy(dst, src []byte) {
	const cacheLine = 64
	n := min(len(dst), len(src))
	head := min(n, int(-hostAddress(dst)%cacheLine))
	body := (n - head) / bulkBlock * bulkBlock
	copy(dst[:head], src)
	if body > 0 {
		streamBlocks(&dst[head], &src[head], body)
	}
	copy(dst[head+body:], src[head+body:])
}

// streamBlocks copies one or more whole blocks to an aligned dst.
//
//go:noescape
func streamBlocks(dst, src *byte, size int)
